variable "size" { type = number }
terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "~> 3.0" }
  }
}

provider "helm" {}
variable "prefix" { default = "r" }
resource "helm_release" "app" {
  count  = var.size
  name   = "${var.prefix}-${count.index}"
  chart  = "${path.module}/chart"
  values = [yamlencode({ settings = { index = count.index } })]
}
