resource "terraform_data" "a" {
  count = 2
  input = "v"
}
module "m" { source = "./m" }
