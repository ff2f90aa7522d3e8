resource "terraform_data" "a" {
  count = 1
  input = count.index
}

output "all" {
  value = terraform_data.a[*].output
}
