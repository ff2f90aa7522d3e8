output "namespace" {
  description = "The namespace that Agones runs in. Refer to it to order a fleet after the install."
  value       = helm_release.agones.namespace
}

output "gameserver_ports" {
  description = "The range of node ports that the inputs give game servers, for a firewall rule."
  value       = "${var.gameserver_minPort}-${var.gameserver_maxPort}"
}
