resource "null_resource" "a" {
  triggers = { y = "1", z = "2" }
  lifecycle { ignore_changes = [triggers["x"], triggers["z"]] }
}
resource "terraform_data" "b" {
  input            = 2
  triggers_replace = 3
  lifecycle { ignore_changes = all }
}
