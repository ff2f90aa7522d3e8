resource "terraform_data" "a" {
  count            = 2
  triggers_replace = count.index * 2
  provisioner "local-exec" {
    command = "sleep ${count.index}; echo a${count.index} >> order.log"
  }
}

resource "terraform_data" "b" {
  triggers_replace = 2
  depends_on       = [terraform_data.a[0]]
  provisioner "local-exec" {
    command = "echo b >> order.log"
  }
}
