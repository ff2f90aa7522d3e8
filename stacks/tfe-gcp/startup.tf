# What `startup.sh` is told. Anyone who can list instances reads their metadata, so secrets go through Secret Manager.
locals {
  data_device      = "tfe-data"
  disk_path        = coalesce(var.disk_path, "/opt/terraform-enterprise")
  certificate_path = coalesce(var.tls_bootstrap_cert_pathname, "/etc/tfe/certificate.pem")
  key_path         = coalesce(var.tls_bootstrap_key_pathname, "/etc/tfe/key.pem")
  settings_secret  = "${local.name}-settings"
  vendor_registry  = var.registry == "images.releases.hashicorp.com"

  open_inputs = {
    active_active      = local.active_active
    airgap_path        = var.tfe_license_bootstrap_airgap_package_path
    authorities_secret = var.ca_certificate_secret_id
    certificate_path   = local.certificate_path
    certificate_secret = var.ssl_certificate_secret
    data_device        = local.on_disk ? "/dev/disk/by-id/google-${local.data_device}" : null
    data_path          = local.disk_path
    direct_hosts       = local.no_proxy
    distribution       = var.distribution
    engine             = var.container_runtime_engine
    fqdn               = local.hostname
    hairpin            = var.hairpin_addressing
    image              = var.tfe_image
    key_path           = local.key_path
    key_secret         = var.ssl_private_key_secret
    license_path       = var.tfe_license_file_location
    license_secret     = var.tfe_license_secret_id
    monitoring         = var.enable_monitoring
    proxy_url          = local.proxy_url
    replicated         = var.is_replicated_deployment
    run_image          = local.run_image
    settings_secret    = local.settings_secret
    worker_image       = var.custom_image_tag
    published_ports = join(" ", concat(
      ["80:${var.http_port}", "443:${var.https_port}"],
      local.active_active ? ["8201:8201"] : [],
      [for port in local.metrics_ports : "${port}:${port}" if var.metrics_endpoint_enabled],
    ))
  }

  secret_inputs = {
    airgap_url        = var.airgap_url
    redis_authorities = local.active_active && var.redis_use_tls ? join("\n", local.redis.server_ca_certs[*].cert) : null
    registry          = var.registry
    registry_password = local.vendor_registry ? lookup(local.settings, "TFE_LICENSE", null) : var.registry_password
    registry_username = local.vendor_registry ? coalesce(var.registry_username, "terraform") : var.registry_username
    replicated_conf   = var.is_replicated_deployment ? jsonencode(local.replicated_conf) : null
    settings = (
      var.is_replicated_deployment
      ? jsonencode({ for name, value in local.settings : name => { value = value } })
      : join("\n", [for name, value in local.settings : "${name}=${value}"])
    )
  }

  # Within single quotes the shell reads nothing but the closing quote.
  startup_script = join("\n", concat(
    ["#!/bin/bash"],
    [for name, value in local.open_inputs : "${name}='${value == null ? "" : replace(value, "'", "'\\''")}'"],
    [file("${path.module}/startup.sh")],
  ))
}

resource "google_secret_manager_secret" "settings" {
  project             = var.project
  secret_id           = local.settings_secret
  labels              = var.labels
  deletion_protection = var.deletion_protection

  replication {
    auto {}
  }

  # While the secret refuses to be destroyed, the encryption password stays in the state too.
  depends_on = [google_project_service.this, random_password.encryption]
}

resource "google_secret_manager_secret_version" "settings" {
  secret = google_secret_manager_secret.settings.id
  # A name and its value in base64 on each line, so that the node never evaluates what it reads.
  secret_data     = join("", [for name, value in local.secret_inputs : "${name} ${value == null ? "" : base64encode(value)}\n"])
  deletion_policy = "ABANDON"

  lifecycle {
    # An environment file has no way to quote one.
    precondition {
      condition = !anytrue([
        for text in [
          var.database_name, var.database_user, var.extern_vault_addr, var.extern_vault_namespace, var.extern_vault_path,
          var.extern_vault_role_id, var.extern_vault_secret_id, var.proxy_ip, var.tls_ciphers, local.run_image,
          var.hc_license == null ? null : trimspace(var.hc_license),
        ] : can(regex("[\r\n]", text))
      ])
      error_message = "One of hc_license, database_name, database_user, proxy_ip, tls_ciphers, the agent image and the extern_vault_* inputs holds a line break. If it comes from file(), pass it through trimspace()."
    }
  }
}
