provider "azurerm" {
  subscription_id = var.subscription_id

  features {}
}

locals {
  access = one(data.azurerm_kubernetes_cluster.default.kube_config)

  # The server ID is that of the Entra application behind every AKS cluster.
  kubelogin_arguments = [
    for mode in compact([var.kubelogin_mode]) :
    ["get-token", "--login", mode, "--server-id", "6dae42f8-4368-4678-94ff-3960e28e3630"]
  ]
}

provider "kubernetes" {
  host                   = local.access.host
  cluster_ca_certificate = base64decode(local.access.cluster_ca_certificate)
  client_certificate     = base64decode(local.access.client_certificate)
  client_key             = base64decode(local.access.client_key)
  token                  = local.access.password

  dynamic "exec" {
    for_each = local.kubelogin_arguments

    content {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "kubelogin"
      args        = exec.value
    }
  }
}

provider "helm" {
  kubernetes {
    host                   = local.access.host
    cluster_ca_certificate = base64decode(local.access.cluster_ca_certificate)
    client_certificate     = base64decode(local.access.client_certificate)
    client_key             = base64decode(local.access.client_key)
    token                  = local.access.password

    dynamic "exec" {
      for_each = local.kubelogin_arguments

      content {
        api_version = "client.authentication.k8s.io/v1beta1"
        command     = "kubelogin"
        args        = exec.value
      }
    }
  }
}
