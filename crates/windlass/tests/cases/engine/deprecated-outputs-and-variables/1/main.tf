module "m" {
  source = "./m"
  old    = 1
}
output "o" { value = module.m.x }
resource "terraform_data" "a" { input = module.m }
