resource "terraform_data" "a" {
  count = 2
  input = count.index
  lifecycle {
    postcondition {
      condition     = self.output < 1
      error_message = "x"
    }
  }
}
resource "terraform_data" "b" { input = terraform_data.a[0].output }
resource "terraform_data" "c" { input = terraform_data.a[1].output }
