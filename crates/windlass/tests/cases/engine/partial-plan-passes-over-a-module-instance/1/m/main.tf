resource "terraform_data" "x" {
  count = 1
  input = "main.tf"
}

data "local_file" "it" {
  filename = terraform_data.x[0].input
}
