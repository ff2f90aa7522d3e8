resource "terraform_data" "k" {
  count = 2
}

module "k" {
  source = "./m"
  count  = 2
}
