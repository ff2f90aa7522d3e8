output "a" { value = null }
output "b" { value = 1 }
output "c" { value = "x" }
output "d" { value = tolist([]) }
resource "terraform_data" "n" {}
output "e" { value = terraform_data.n.output }
