mock_provider "google" {
  mock_resource "google_compute_network" {
    defaults = { id = "projects/demo/global/networks/demo-tfe" }
  }

  mock_resource "google_service_account" {
    defaults = { email = "nodes@demo.iam.gserviceaccount.com" }
  }

  mock_data "google_service_account" {
    defaults = { email = "existing@demo.iam.gserviceaccount.com" }
  }

  mock_resource "google_redis_instance" {
    defaults = { host = "10.9.0.3", port = 6378, auth_string = "redis-password", server_ca_certs = [] }
  }
}

mock_provider "random" {
  mock_resource "random_id" {
    defaults = { hex = "0123abcd" }
  }
}

variables {
  namespace             = "demo"
  fqdn                  = "tfe.example.com."
  distribution          = "ubuntu"
  node_count            = 1
  dns_zone_name         = "example"
  ssl_certificate_name  = "certificate"
  tfe_license_secret_id = "license"
}

run "what_cannot_work_is_refused" {
  command = plan

  variables {
    container_runtime_engine  = "podman"
    extern_vault_enable       = true
    node_count                = 5
    operational_mode          = "disk"
    vm_disk_size              = 10
    vm_mig_check_interval_sec = 5
  }

  expect_failures = [
    var.container_runtime_engine,
    var.extern_vault_addr,
    var.extern_vault_role_id,
    var.extern_vault_secret_id,
    var.node_count,
    var.vm_disk_size,
    var.vm_mig_timeout_sec,
  ]
}

run "disk_mode_keeps_its_disk_and_needs_no_services" {
  command = plan

  variables {
    operational_mode = "disk"
  }

  assert {
    condition     = one(google_compute_region_instance_group_manager.this.stateful_disk).delete_rule == "NEVER"
    error_message = "The data disk would go with its node."
  }

  assert {
    condition     = length(google_sql_database_instance.this) + length(google_storage_bucket.this) + length(google_redis_instance.this) == 0
    error_message = "Disk mode made a data store."
  }
}

run "an_existing_account_gets_no_role_on_the_project" {
  command = plan

  variables {
    existing_service_account_id = "existing"
  }

  assert {
    condition     = length(google_project_iam_member.nodes) == 0 && google_storage_bucket_iam_member.nodes["objectAdmin"].member == "serviceAccount:existing@demo.iam.gserviceaccount.com"
    error_message = "The existing account has the wrong roles."
  }
}

run "external_mode_protects_its_data" {
  variables {
    ssh_source_ranges = []
  }

  assert {
    condition     = google_sql_database_instance.this[0].deletion_protection && google_sql_database.this[0].deletion_policy == "ABANDON" && !google_storage_bucket.this[0].force_destroy
    error_message = "A destroy would take the data."
  }

  assert {
    condition     = local.settings.production_type == "external" && local.settings.hostname == "tfe.example.com" && local.settings.metrics_endpoint_enabled == "0"
    error_message = "Replicated's settings are wrong."
  }

  assert {
    condition     = keys(google_compute_firewall.ingress) == ["clients", "google"]
    error_message = "A firewall rule has no sources, and so admits everyone."
  }
}

run "two_containers_share_redis_and_keep_secrets_out_of_metadata" {
  variables {
    node_count               = 2
    is_replicated_deployment = false
    load_balancer            = "PUBLIC"
    hc_license               = "license-text\n"
    tfe_image                = "it's $(not) a command"
    extern_vault_enable      = true
    extern_vault_addr        = "https://vault.example.com"
    extern_vault_role_id     = "vault-role"
    extern_vault_secret_id   = "vault-secret"
  }

  assert {
    condition     = local.settings.TFE_OPERATIONAL_MODE == "active-active" && local.settings.TFE_REDIS_HOST == "10.9.0.3:6378" && local.settings.TFE_VAULT_USE_EXTERNAL == "true"
    error_message = "The container's settings are wrong."
  }

  assert {
    condition = !anytrue([
      for secret in ["license-text", "vault-secret", "redis-password", random_password.database.result, random_password.encryption.result] :
      strcontains(google_compute_instance_template.this.metadata.startup-script, secret)
    ])
    error_message = "A secret is in the instance metadata."
  }

  assert {
    condition     = strcontains(google_compute_instance_template.this.metadata.startup-script, "\nimage='it'\\''s $(not) a command'\n")
    error_message = "An input is not quoted."
  }
}
