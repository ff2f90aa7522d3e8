resource "terraform_data" "x" {
  count = 1
  input = "main.tf"
}

locals {
  name = terraform_data.x[0].input
}

data "local_file" "it" {
  filename = local.name
}
