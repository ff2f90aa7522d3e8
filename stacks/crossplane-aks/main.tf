resource "helm_release" "crossplane" {
  name             = "crossplane"
  namespace        = var.namespace
  create_namespace = true
  repository       = var.crossplane_chart.repository
  chart            = var.crossplane_chart.name
  version          = var.crossplane_chart.version
  values           = var.crossplane_chart.values
}

resource "helm_release" "komoplane" {
  name       = "komoplane"
  namespace  = helm_release.crossplane.namespace
  repository = var.komoplane_chart.repository
  chart      = var.komoplane_chart.name
  version    = var.komoplane_chart.version

  # komoplane has no sign-in and reads the whole cluster, so nothing may publish it.
  values = concat(var.komoplane_chart.values, [yamlencode({
    ingress = { enabled = false }
    service = { type = "ClusterIP" }
  })])
}

resource "kubernetes_manifest" "crossplane_runtime_config" {
  manifest = {
    apiVersion = "pkg.crossplane.io/v1beta1"
    kind       = "DeploymentRuntimeConfig"
    metadata   = { name = "azure-workload-identity" }
    spec = {
      deploymentTemplate = {
        spec = {
          selector = {}
          template = {
            # Azure's webhook gives a token only to pods with this label.
            metadata = { labels = { "azure.workload.identity/use" = "true" } }
            spec = {
              # Named here, the account stays ours. In a `serviceAccountTemplate`, providers would fight to own it.
              serviceAccountName = kubernetes_service_account_v1.crossplane-sa.metadata[0].name
              containers         = [{ name = "package-runtime" }]
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_manifest" "crossplane_providers" {
  for_each = var.provider_packages

  manifest = {
    apiVersion = "pkg.crossplane.io/v1"
    kind       = "Provider"
    metadata   = { name = each.key }
    spec = {
      package          = each.value
      runtimeConfigRef = { name = kubernetes_manifest.crossplane_runtime_config.manifest.metadata.name }
    }
  }

  wait {
    condition {
      type   = "Healthy"
      status = "True"
    }
  }
}

resource "kubernetes_manifest" "crossplane_provider_configs" {
  for_each = var.provider_configs

  manifest = {
    apiVersion = "azure.upbound.io/v1beta1"
    kind       = "ProviderConfig"
    metadata   = { name = each.key }
    spec = {
      credentials    = { source = "OIDCTokenFile" }
      clientID       = azurerm_user_assigned_identity.crossplane_identity.client_id
      tenantID       = azurerm_user_assigned_identity.crossplane_identity.tenant_id
      subscriptionID = coalesce(each.value.subscription_id, data.azurerm_subscription.primary.subscription_id)
    }
  }

  # A ProviderConfig cannot go while resources use it, so a destroy stops here with the providers' access intact.
  depends_on = [
    azurerm_federated_identity_credential.crossplane_provider_identity,
    azurerm_role_assignment.crossplane_sub_contributor,
    kubernetes_manifest.crossplane_providers,
  ]
}
