resource "terraform_data" "a" {
  count = 1
}

import {
  to = terraform_data.a[3]
  id = "i"
}
