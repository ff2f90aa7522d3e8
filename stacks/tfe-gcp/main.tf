locals {
  name     = "${var.namespace}-tfe"
  hostname = trimsuffix(var.fqdn, ".")

  mode          = var.node_count > 1 ? "active-active" : var.operational_mode
  on_disk       = local.mode == "disk"
  active_active = local.mode == "active-active"
}

# For the names that must be unique beyond the project, or that stay taken after a delete.
resource "random_id" "suffix" {
  byte_length = 4
}

resource "google_project_service" "this" {
  for_each = toset(concat(
    ["compute", "iam", "logging", "secretmanager"],
    local.on_disk ? [] : ["servicenetworking", "sqladmin", "storage"],
    local.active_active ? ["redis"] : [],
    var.dns_create_record ? ["dns"] : [],
    var.enable_monitoring ? ["monitoring"] : [],
  ))

  project            = var.project
  service            = "${each.key}.googleapis.com"
  disable_on_destroy = false
}
