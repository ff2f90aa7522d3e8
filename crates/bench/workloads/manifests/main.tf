variable "size" { type = number }
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "~> 3.0" }
  }
}

provider "kubernetes" {}
variable "prefix" { default = "m" }
resource "kubernetes_manifest" "settings" {
  count = var.size / 2
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "${var.prefix}-${count.index}", namespace = "default" }
    data       = { index = tostring(count.index) }
  }
}
resource "kubernetes_manifest" "app" {
  count = var.size / 2
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "${var.prefix}-${count.index}", namespace = "default" }
    spec = {
      replicas = 0
      selector = { matchLabels = { app = "${var.prefix}-${count.index}" } }
      template = {
        metadata = { labels = { app = "${var.prefix}-${count.index}" } }
        spec     = { containers = [{ name = "app", image = "example.test/app:1" }] }
      }
    }
  }
}
