variable "old" { deprecated = "no" }
output "x" {
  value      = var.old
  deprecated = "gone"
}
