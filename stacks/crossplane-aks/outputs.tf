output "client_id" {
  description = "The client ID of Crossplane's managed identity."
  value       = azurerm_user_assigned_identity.crossplane_identity.client_id
}

output "principal_id" {
  description = "The identity's principal, for granting it more roles."
  value       = azurerm_user_assigned_identity.crossplane_identity.principal_id
}

output "komoplane_command" {
  description = "A command that brings komoplane to port 8090 of your own machine."
  value       = "kubectl port-forward --namespace ${helm_release.komoplane.namespace} service/komoplane 8090"
}
