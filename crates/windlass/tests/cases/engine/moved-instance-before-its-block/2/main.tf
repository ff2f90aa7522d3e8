resource "terraform_data" "j" {
  count = 1
}

resource "terraform_data" "one" {}

module "j" {
  source = "./m"
  count  = 1
}

module "one" {
  source = "./m"
}

moved {
  from = terraform_data.k
  to   = terraform_data.j
}

moved {
  from = terraform_data.k[1]
  to   = terraform_data.one
}

moved {
  from = module.k
  to   = module.j
}

moved {
  from = module.k[1]
  to   = module.one
}
