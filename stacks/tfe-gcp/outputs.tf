output "url" {
  description = "Where the installation is reached."
  value       = "https://${local.hostname}/"
}

output "lb_address" {
  description = "The load balancer's address. Point `fqdn` at it if `dns_create_record` is false."
  value       = local.address
}

output "health_check_url" {
  description = "Answers 200 once the application is up."
  value       = "https://${local.hostname}/_health_check"
}

output "iact_url" {
  description = "Gives `iact_subnet_list` the token that creates the first administrator."
  value       = "https://${local.hostname}/admin/retrieve-iact"
}

output "initial_admin_user_url" {
  description = "Takes that token and the first administrator's details."
  value       = "https://${local.hostname}/admin/initial-admin-user"
}

output "replicated_console_password" {
  description = "The password of Replicated's console, on port 8800 of the node. Null where there is no console."
  value       = local.has_console ? random_password.console.result : null
  sensitive   = true
}

output "encryption_password" {
  description = "Keep a copy: no backup of the data can be read without it."
  value       = random_password.encryption.result
  sensitive   = true
}

output "service_account_email" {
  description = "The nodes' service account."
  value       = local.account
}

output "instance_group" {
  description = "The name of the nodes' managed instance group."
  value       = google_compute_region_instance_group_manager.this.name
}
