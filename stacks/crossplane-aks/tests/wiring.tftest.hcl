mock_provider "helm" {}
mock_provider "kubernetes" {}

mock_provider "azurerm" {
  mock_data "azurerm_subscription" {
    defaults = { subscription_id = "00000000-0000-0000-0000-000000000002" }
  }

  mock_data "azurerm_kubernetes_cluster" {
    defaults = {
      location            = "westeurope"
      oidc_issuer_enabled = true
      oidc_issuer_url     = "https://issuer.example.com/"
      kube_config = [{
        host                   = "https://cluster.example.com"
        cluster_ca_certificate = ""
        client_certificate     = ""
        client_key             = ""
        username               = "user"
        password               = "token"
      }]
    }
  }

  mock_resource "azurerm_user_assigned_identity" {
    defaults = {
      id           = "/subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/group/providers/Microsoft.ManagedIdentity/userAssignedIdentities/main-crossplane"
      tenant_id    = "00000000-0000-0000-0000-000000000001"
      client_id    = "00000000-0000-0000-0000-000000000003"
      principal_id = "00000000-0000-0000-0000-000000000004"
    }
  }
}

variables {
  cluster_name        = "main"
  resource_group_name = "group"
  role_scope          = "/subscriptions/00000000-0000-0000-0000-000000000002/resourceGroups/apps"
}

run "what_cannot_work_is_refused" {
  command = plan

  variables {
    provider_packages    = { azure = "provider-family-azure" }
    role_scope           = "apps"
    service_account_name = "crossplane"
  }

  expect_failures = [var.provider_packages, var.role_scope, var.service_account_name]
}

run "the_identity_reaches_the_providers" {
  variables {
    namespace            = "control"
    service_account_name = "azure"
    komoplane_chart      = { values = ["service: {type: LoadBalancer}"] }
  }

  assert {
    condition     = azurerm_federated_identity_credential.crossplane_provider_identity.subject == "system:serviceaccount:control:azure"
    error_message = "Azure trusts another service account."
  }

  assert {
    condition     = azurerm_role_assignment.crossplane_sub_contributor.scope == var.role_scope
    error_message = "The role has another scope."
  }

  assert {
    condition     = kubernetes_service_account_v1.crossplane-sa.metadata[0].annotations["azure.workload.identity/client-id"] == "00000000-0000-0000-0000-000000000003"
    error_message = "The service account does not name the identity."
  }

  assert {
    condition     = kubernetes_manifest.crossplane_runtime_config.manifest.spec.deploymentTemplate.spec.template.spec.serviceAccountName == "azure"
    error_message = "The providers run as another service account."
  }

  assert {
    condition = kubernetes_manifest.crossplane_provider_configs["default"].manifest.spec == {
      credentials    = { source = "OIDCTokenFile" }
      tenantID       = "00000000-0000-0000-0000-000000000001"
      subscriptionID = "00000000-0000-0000-0000-000000000002"
      clientID       = "00000000-0000-0000-0000-000000000003"
    }
    error_message = "The ProviderConfig does not use the identity."
  }

  assert {
    condition     = yamldecode(reverse(helm_release.komoplane.values)[0]).service.type == "ClusterIP"
    error_message = "komoplane can be published."
  }
}
