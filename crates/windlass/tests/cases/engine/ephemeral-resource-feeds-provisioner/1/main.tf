ephemeral "random_password" "p" { length = 8 }
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "echo ${length(ephemeral.random_password.p.result)} >> order.log" }
}
locals { a = ephemeralasnull({ p = ephemeral.random_password.p.result, q = 1 }) }
output "o" {
  value     = local.a
  sensitive = true
}
