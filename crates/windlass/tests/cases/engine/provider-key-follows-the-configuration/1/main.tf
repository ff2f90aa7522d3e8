provider "null" {
  alias    = "k"
  for_each = toset(["x"])
}

resource "null_resource" "a" {
  count    = 2
  provider = null.k["x"]
}
