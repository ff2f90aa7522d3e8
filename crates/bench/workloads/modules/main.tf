variable "size" { type = number }
module "tenant" {
  source = "./tenant"
  count  = var.size
  name   = "tenant-${count.index}"
  spec   = { cidr = cidrsubnet("10.0.0.0/8", 14, count.index) }
}
output "ids" { value = length(module.tenant[*].id) }
