data "azurerm_subscription" "primary" {}

data "azurerm_kubernetes_cluster" "default" {
  name                = var.cluster_name
  resource_group_name = var.resource_group_name

  lifecycle {
    postcondition {
      condition     = self.oidc_issuer_enabled
      error_message = "The cluster in cluster_name has no OIDC issuer. Run: az aks update --enable-oidc-issuer --enable-workload-identity"
    }

    postcondition {
      condition     = var.kubelogin_mode != null || length(self.azure_active_directory_role_based_access_control) == 0
      error_message = "The cluster in cluster_name signs users in through Entra ID. Set kubelogin_mode, for example to azurecli."
    }
  }
}

resource "azurerm_user_assigned_identity" "crossplane_identity" {
  name                = coalesce(var.identity_name, "${var.cluster_name}-crossplane")
  resource_group_name = var.resource_group_name
  location            = data.azurerm_kubernetes_cluster.default.location
  tags                = var.tags
}

resource "azurerm_role_assignment" "crossplane_sub_contributor" {
  scope                = var.role_scope
  role_definition_name = var.role_name
  principal_id         = azurerm_user_assigned_identity.crossplane_identity.principal_id
  # With the type given, Azure does not look the identity up, which fails until it has replicated.
  principal_type = "ServicePrincipal"
}

resource "azurerm_federated_identity_credential" "crossplane_provider_identity" {
  name                      = "crossplane-providers"
  user_assigned_identity_id = azurerm_user_assigned_identity.crossplane_identity.id
  issuer                    = data.azurerm_kubernetes_cluster.default.oidc_issuer_url
  subject                   = "system:serviceaccount:${var.namespace}:${var.service_account_name}"
  audience                  = ["api://AzureADTokenExchange"]
}

resource "kubernetes_service_account_v1" "crossplane-sa" {
  metadata {
    name      = var.service_account_name
    namespace = helm_release.crossplane.namespace

    annotations = {
      "azure.workload.identity/client-id" = azurerm_user_assigned_identity.crossplane_identity.client_id
      "azure.workload.identity/tenant-id" = azurerm_user_assigned_identity.crossplane_identity.tenant_id
    }
  }
}
