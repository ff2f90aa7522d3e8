resource "terraform_data" "a" {
  count = 1
  provisioner "local-exec" {
    command = "echo up > status"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 1; echo down > status"
  }
}

data "local_file" "f" {
  filename   = "status"
  depends_on = [terraform_data.a]
}

output "status" {
  value = data.local_file.f.content
}
