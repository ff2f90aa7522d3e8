resource "terraform_data" "a" {
  count = 3
  input = 1
}
resource "terraform_data" "b" { input = terraform_data.a[0].output }
resource "terraform_data" "c" { input = terraform_data.a[2].output }
output "o" { value = terraform_data.b.output }
