variable "size" { type = number }
locals {
  items = { for i in range(0, var.size / 2, 100) : i => range(i, min(i + 100, var.size / 2)) }
  names = toset([for i in flatten(values(local.items)) : format("item-%05d", i)])
}
resource "terraform_data" "first" {
  for_each = local.names
  input    = { name = each.key, digest = sha256(each.key), tags = { team = "core", tier = "a" } }
}
resource "terraform_data" "second" {
  for_each = local.names
  input    = "${terraform_data.first[each.key].output.digest}/${each.key}"
}
output "count" { value = length(terraform_data.second) }
