variable "d" { default = "m" }
locals { s = "./${var.d}" }
module "m" {
  source = local.s
  a      = null
  b      = null
}
output "o" { value = module.m }
