provider "null" {
  alias    = "k"
  for_each = toset(["y"])
}

resource "null_resource" "a" {
  count    = 2
  provider = null.k["y"]
}
