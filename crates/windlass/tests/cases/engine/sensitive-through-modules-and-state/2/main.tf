variable "s" {
  default   = { a = "x", b = ["y"] }
  sensitive = true
}
module "m" {
  source = "./m"
  v      = { plain = 1, hidden = var.s.a }
}
resource "terraform_data" "a" { input = module.m.o }
resource "terraform_data" "b" { input = terraform_data.a.input.plain }
resource "terraform_data" "c" { input = toset([var.s.a, "z"]) }
resource "terraform_data" "d" { input = terraform_data.a.output }
resource "local_sensitive_file" "f" {
  filename = "f.txt"
  content  = "x"
}
resource "terraform_data" "e" { input = local_sensitive_file.f }
output "o" {
  value     = terraform_data.a
  sensitive = true
}
