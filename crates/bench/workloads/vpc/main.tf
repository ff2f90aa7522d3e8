provider "aws" {
  region                      = "eu-west-1"
  access_key                  = "unused"
  secret_key                  = "unused"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}
module "vpc" {
  source             = "./module"
  name               = "bench"
  cidr               = "10.0.0.0/16"
  azs                = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
  private_subnets    = [for at in range(0, 3) : "10.0.${at}.0/24"]
  public_subnets     = [for at in range(3, 6) : "10.0.${at}.0/24"]
  database_subnets   = [for at in range(6, 9) : "10.0.${at}.0/24"]
  enable_nat_gateway = true
}
