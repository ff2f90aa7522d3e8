module "a" {
  source   = "./m"
  for_each = toset(["p", "q", "r"])
}
