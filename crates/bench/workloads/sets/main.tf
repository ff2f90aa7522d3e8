variable "size" { type = number }
locals {
  numbers = flatten([for high in range(var.size / 100) : [for low in range(100) : high * 100 + low]])
  all     = toset([for number in local.numbers : { name = "rule-${number}", port = number % 1000 }])
  some    = toset([for rule in local.all : rule if rule.port % 3 == 0])
}
resource "terraform_data" "rules" { input = setsubtract(local.all, local.some) }
output "ports" { value = length(distinct([for rule in setunion(local.all, local.some) : rule.port])) }
