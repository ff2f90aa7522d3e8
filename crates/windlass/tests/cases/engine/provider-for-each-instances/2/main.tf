provider "random" {
  alias    = "r"
  for_each = toset(["a", "b"])
}
