variable "name" {
  type = string
  validation {
    condition     = can(regex("^[a-z0-9-]+$", var.name))
    error_message = "Use lower-case letters, digits and dashes."
  }
}
variable "spec" {
  type = object({ cidr = string, zones = optional(list(string), ["a", "b", "c"]) })
}
locals {
  subnets = { for i, zone in var.spec.zones : zone => cidrsubnet(var.spec.cidr, 2, i) }
  labels  = merge({ owner = var.name }, { for zone, cidr in local.subnets : "zone-${zone}" => cidr })
}
resource "terraform_data" "network" { input = local.subnets }
resource "terraform_data" "record" { input = yamlencode(merge(local.labels, { net = terraform_data.network.id })) }
output "id" { value = terraform_data.record.id }
