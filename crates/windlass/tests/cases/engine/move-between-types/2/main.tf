resource "terraform_data" "a" { triggers_replace = tomap({ x = "1" }) }
moved {
  from = null_resource.a
  to   = terraform_data.a
}
