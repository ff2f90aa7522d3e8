resource "local_file" "f" {
  filename = "f.txt"
  content  = "a"
}
resource "terraform_data" "rm" {
  input = local_file.f.id
  provisioner "local-exec" { command = "rm f.txt" }
}
data "local_file" "m" {
  filename   = "main.tf"
  depends_on = [local_file.f]
}
output "o" { value = local_file.f.content_md5 }
