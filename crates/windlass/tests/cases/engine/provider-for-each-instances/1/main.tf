locals { k = toset(["a", "b"]) }
provider "random" {
  alias    = "r"
  for_each = local.k
}
resource "random_integer" "x" {
  for_each = toset([for k in local.k : k])
  provider = random.r[each.key]
  min      = 1
  max      = 1
}
module "m" {
  source    = "./m"
  for_each  = toset(["a"])
  providers = { random = random.r[each.key] }
}
