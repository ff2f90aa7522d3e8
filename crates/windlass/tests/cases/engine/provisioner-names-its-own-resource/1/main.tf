resource "terraform_data" "a" {
  count = 2
  input = "n${count.index}"
  provisioner "local-exec" {
    environment = { LEADER = terraform_data.a[0].output }
    command     = "sleep ${1 - count.index}; echo ${count.index} joins $LEADER >> order.log"
  }
}
