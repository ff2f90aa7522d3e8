import {
  to = random_integer.a
  id = "5,1,9"
}
resource "random_integer" "a" {
  min = 1
  max = 9
}
import {
  to = module.m["k"].terraform_data.b[0]
  id = "x"
}
module "m" {
  source   = "./m"
  for_each = toset(["k"])
}
