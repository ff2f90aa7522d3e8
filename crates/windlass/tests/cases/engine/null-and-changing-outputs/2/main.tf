output "a" { value = 1 }
output "b" { value = null }
output "c" {
  value     = "x"
  sensitive = true
}
output "d" { value = [] }
