variable "e" {
  ephemeral = true
  default   = "word"
}

resource "terraform_data" "a" {
  for_each = { k = var.e }
  provisioner "local-exec" {
    command = "echo ${each.value} >> order.log"
  }
}
