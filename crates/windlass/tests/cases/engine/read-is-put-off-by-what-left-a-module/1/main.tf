module "m" {
  source = "./m"
}

data "local_file" "it" {
  filename   = "main.tf"
  depends_on = [module.m]
}
