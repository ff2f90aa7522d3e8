terraform {
  required_providers {
    helm = {
      source  = "hashicorp/helm"
      version = "~> 2.17"
    }
  }
}

variable "kubeconfig" {
  description = "The kubeconfig of the cluster to use, such as the one that `windlass sandbox up` prints."
  type        = string
}

variable "greeting" {
  description = "What the page says."
  type        = string
  default     = "Hello"
}

variable "replicas" {
  description = "How many pods serve the page."
  type        = number
  default     = 2

  validation {
    condition     = var.replicas >= 1
    error_message = "At least one pod must serve the page."
  }
}

provider "helm" {
  kubernetes {
    config_path = var.kubeconfig
  }
}

resource "helm_release" "hello" {
  name             = "hello"
  namespace        = "hello"
  create_namespace = true
  chart            = "${path.module}/chart"

  values = [yamlencode({
    greeting = var.greeting
    replicas = var.replicas
  })]
}

output "release" {
  value = "${helm_release.hello.name}, revision ${helm_release.hello.metadata[0].revision}, ${helm_release.hello.status}"
}

output "notes" {
  value = trimspace(helm_release.hello.metadata[0].notes)
}
