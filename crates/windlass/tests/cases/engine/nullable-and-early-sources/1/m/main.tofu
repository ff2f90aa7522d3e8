variable "a" {
  default  = 1
  nullable = false
}
variable "b" { default = 2 }
output "o" { value = [var.a, var.b, path.module, terraform.workspace] }
