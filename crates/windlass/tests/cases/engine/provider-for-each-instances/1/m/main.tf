terraform {
  required_providers {
    random = { source = "hashicorp/random" }
  }
}
resource "random_integer" "y" {
  min = 2
  max = 2
}
