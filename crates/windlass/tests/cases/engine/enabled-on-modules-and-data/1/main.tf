variable "on" {
  type    = bool
  default = true
}
module "m" {
  source = "./m"
  lifecycle { enabled = var.on }
}
data "local_file" "f" {
  filename = "main.tf"
  lifecycle { enabled = !var.on }
}
output "o" { value = [module.m == null, data.local_file.f == null] }
