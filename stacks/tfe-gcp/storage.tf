resource "google_sql_database_instance" "this" {
  count = local.on_disk ? 0 : 1

  project             = var.project
  region              = var.region
  name                = "${local.name}-${random_id.suffix.hex}"
  database_version    = var.postgres_version
  deletion_protection = var.deletion_protection

  settings {
    tier                        = var.database_machine_type
    edition                     = startswith(var.database_machine_type, "db-perf-optimized") ? "ENTERPRISE_PLUS" : "ENTERPRISE"
    availability_type           = var.database_availability_type
    deletion_protection_enabled = var.deletion_protection
    user_labels                 = var.labels
    disk_size                   = var.postgres_disk_size
    # A disk that had outgrown `disk_size` would make the next plan replace the instance.
    disk_autoresize = false

    backup_configuration {
      enabled                        = true
      point_in_time_recovery_enabled = true
      start_time                     = var.database_backup_start_time
    }

    ip_configuration {
      ipv4_enabled    = false
      private_network = local.network
      ssl_mode        = "ENCRYPTED_ONLY"
    }
  }

  depends_on = [google_project_service.this, google_service_networking_connection.this]
}

# The database and its user go only with the instance. Otherwise a destroy would drop them before the instance refused.
resource "google_sql_database" "this" {
  count = local.on_disk ? 0 : 1

  project         = var.project
  instance        = google_sql_database_instance.this[0].name
  name            = var.database_name
  deletion_policy = "ABANDON"
}

resource "google_sql_user" "this" {
  count = local.on_disk ? 0 : 1

  project         = var.project
  instance        = google_sql_database_instance.this[0].name
  name            = var.database_user
  password        = random_password.database.result
  deletion_policy = "ABANDON"
}

resource "random_password" "database" {
  length  = 32
  special = false
}

resource "google_storage_bucket" "this" {
  count = local.on_disk ? 0 : 1

  project                     = var.project
  name                        = "${local.name}-${random_id.suffix.hex}"
  location                    = upper(local.region)
  labels                      = var.labels
  force_destroy               = !var.deletion_protection
  public_access_prevention    = "enforced"
  uniform_bucket_level_access = true

  versioning {
    enabled = true
  }

  lifecycle {
    # Replacing the subnetwork makes its region unknown for a moment, which must not replace the bucket.
    ignore_changes = [location]
  }

  depends_on = [google_project_service.this]
}

resource "google_redis_instance" "this" {
  count = local.active_active ? 1 : 0

  project                 = var.project
  region                  = var.region
  name                    = local.name
  labels                  = var.labels
  tier                    = "STANDARD_HA"
  redis_version           = var.redis_version
  memory_size_gb          = var.redis_memory_size
  auth_enabled            = var.redis_auth_enabled
  transit_encryption_mode = var.redis_use_tls ? "SERVER_AUTHENTICATION" : "DISABLED"
  authorized_network      = local.network
  connect_mode            = "PRIVATE_SERVICE_ACCESS"

  depends_on = [google_project_service.this, google_service_networking_connection.this]
}
