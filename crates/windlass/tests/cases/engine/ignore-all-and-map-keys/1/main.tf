resource "null_resource" "a" {
  triggers = { x = "1", y = "1" }
  lifecycle { ignore_changes = [triggers["x"], triggers["z"]] }
}
resource "terraform_data" "b" {
  input = 1
  lifecycle { ignore_changes = all }
}
