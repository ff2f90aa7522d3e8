locals {
  own_account = var.existing_service_account_id == null
  account     = one(concat(google_service_account.nodes[*].email, data.google_service_account.nodes[*].email))

  given_secrets = {
    for purpose, id in {
      authorities = var.ca_certificate_secret_id
      certificate = var.ssl_certificate_secret
      key         = var.ssl_private_key_secret
      license     = var.is_replicated_deployment ? var.tfe_license_secret_id : null
    } : purpose => id if id != null
  }
}

resource "google_service_account" "nodes" {
  count = local.own_account ? 1 : 0

  project      = var.project
  account_id   = "${substr(var.namespace, 0, 17)}-tfe-${random_id.suffix.hex}"
  display_name = "Terraform Enterprise nodes (${var.namespace})"

  depends_on = [google_project_service.this]
}

data "google_service_account" "nodes" {
  count = local.own_account ? 0 : 1

  project    = var.project
  account_id = var.existing_service_account_id
}

resource "google_project_iam_member" "nodes" {
  for_each = toset(local.own_account ? concat(["logging.logWriter"], var.enable_monitoring ? ["monitoring.metricWriter"] : []) : [])

  project = google_service_account.nodes[0].project
  role    = "roles/${each.key}"
  member  = "serviceAccount:${local.account}"
}

resource "google_secret_manager_secret_iam_member" "nodes" {
  for_each = merge(local.given_secrets, { settings = google_secret_manager_secret.settings.secret_id })

  project   = startswith(each.value, "projects/") ? null : var.project
  secret_id = each.value
  role      = "roles/secretmanager.secretAccessor"
  member    = "serviceAccount:${local.account}"
}

resource "google_storage_bucket_iam_member" "nodes" {
  for_each = toset(local.on_disk ? [] : ["objectAdmin", "legacyBucketReader"])

  bucket = google_storage_bucket.this[0].name
  role   = "roles/storage.${each.key}"
  member = "serviceAccount:${local.account}"
}
