# The application's settings. A container takes them as environment variables, and Replicated under names of its own.
locals {
  database = one(google_sql_database_instance.this[*].private_ip_address)
  redis    = one(google_redis_instance.this)

  proxy_url = var.proxy_ip == null ? null : "http://${var.proxy_ip}:${var.proxy_port}"
  no_proxy = var.proxy_ip == null ? null : join(",", [
    "localhost", "127.0.0.1", "169.254.169.254", "metadata.google.internal", ".googleapis.com",
    local.hostname, var.networking_subnet_range,
  ])

  trusted_proxies = concat(
    var.trusted_proxies,
    ["${local.address}/32"],
    var.load_balancer == "PUBLIC" ? ["35.191.0.0/16", "130.211.0.0/22"] : local.proxy_ranges,
  )

  run_image     = one(distinct(compact([var.run_pipeline_image, var.custom_agent_image_tag])))
  legacy_worker = var.custom_image_tag != null && local.run_image == null
  metrics_ports = [coalesce(var.metrics_endpoint_port_http, 9090), coalesce(var.metrics_endpoint_port_https, 9091)]

  # Rows of [variable, Replicated's name, value]. A null leaves the setting out there, or everywhere.
  general_rows = [
    ["TFE_HOSTNAME", "hostname", local.hostname],
    ["TFE_ENCRYPTION_PASSWORD", "enc_password", random_password.encryption.result],
    ["TFE_CAPACITY_CONCURRENCY", "capacity_concurrency", var.capacity_concurrency],
    ["TFE_CAPACITY_CPU", "capacity_cpus", var.capacity_cpu],
    ["TFE_CAPACITY_MEMORY", "capacity_memory", var.capacity_memory],
    ["TFE_IACT_SUBNETS", "iact_subnet_list", join(",", var.iact_subnet_list)],
    ["TFE_IACT_TIME_LIMIT", "iact_subnet_time_limit", var.iact_subnet_time_limit],
    ["TFE_IACT_TRUSTED_PROXIES", "trusted_proxies", join(",", local.trusted_proxies)],
    ["TFE_LICENSE_REPORTING_OPT_OUT", "optout_license_reporting", local.flag[var.license_reporting_opt_out]],
    ["TFE_USAGE_REPORTING_OPT_OUT", "optout_usage_reporting", local.flag[var.usage_reporting_opt_out]],
    ["TFE_METRICS_ENABLE", "metrics_endpoint_enabled", local.flag[var.metrics_endpoint_enabled]],
    ["TFE_METRICS_HTTP_PORT", "metrics_endpoint_port_http", local.metrics_ports[0]],
    ["TFE_METRICS_HTTPS_PORT", "metrics_endpoint_port_https", local.metrics_ports[1]],
    ["TFE_RUN_PIPELINE_IMAGE", "custom_agent_image_tag", local.run_image],
    ["TFE_TLS_CIPHERS", "tls_ciphers", var.tls_ciphers],
    ["TFE_TLS_VERSION", "tls_vers", var.tls_vers == "tls_1_2_tls_1_3" ? null : var.tls_vers],
    ["TFE_TLS_CERT_FILE", null, "/etc/ssl/private/terraform-enterprise/certificate.pem"],
    ["TFE_TLS_KEY_FILE", null, "/etc/ssl/private/terraform-enterprise/key.pem"],
    ["TFE_OPERATIONAL_MODE", null, local.mode],
    ["TFE_LICENSE", null, var.hc_license == null ? null : trimspace(var.hc_license)],
    ["TFE_HTTP_PORT", null, var.http_port],
    ["TFE_HTTPS_PORT", null, var.https_port],
    ["TFE_DISK_CACHE_VOLUME_NAME", null, "terraform-enterprise-cache"],
    ["http_proxy", null, local.proxy_url],
    ["https_proxy", null, local.proxy_url],
    ["no_proxy", "extra_no_proxy", local.no_proxy],
    [null, "production_type", local.on_disk ? "disk" : "external"],
    [null, "disk_path", local.on_disk ? local.disk_path : null],
    [null, "hairpin_addressing", local.flag[var.hairpin_addressing]],
    [null, "custom_image_tag", local.legacy_worker ? var.custom_image_tag : null],
    [null, "tbw_image", local.legacy_worker ? "custom_image" : null],
  ]

  # With no credentials set, the bucket is reached as the nodes' service account.
  external_rows = local.on_disk ? [] : [
    ["TFE_DATABASE_HOST", "pg_netloc", "${local.database}:5432"],
    ["TFE_DATABASE_NAME", "pg_dbname", google_sql_database.this[0].name],
    ["TFE_DATABASE_USER", "pg_user", google_sql_user.this[0].name],
    ["TFE_DATABASE_PASSWORD", "pg_password", random_password.database.result],
    ["TFE_DATABASE_PARAMETERS", "pg_extra_params", "sslmode=require"],
    ["TFE_OBJECT_STORAGE_GOOGLE_BUCKET", "gcs_bucket", google_storage_bucket.this[0].name],
    ["TFE_OBJECT_STORAGE_GOOGLE_PROJECT", "gcs_project", google_storage_bucket.this[0].project],
    ["TFE_OBJECT_STORAGE_TYPE", null, "google"],
    [null, "placement", "placement_gcs"],
  ]

  redis_rows = !local.active_active ? [] : [
    ["TFE_REDIS_HOST", null, "${local.redis.host}:${local.redis.port}"],
    ["TFE_REDIS_USE_AUTH", "redis_use_password_auth", local.flag[var.redis_auth_enabled]],
    ["TFE_REDIS_PASSWORD", "redis_pass", var.redis_auth_enabled ? local.redis.auth_string : null],
    ["TFE_REDIS_USE_TLS", "redis_use_tls", local.flag[var.redis_use_tls]],
    [null, "redis_host", local.redis.host],
    [null, "redis_port", local.redis.port],
    [null, "enable_active_active", "1"],
  ]

  vault_rows = !var.extern_vault_enable ? [] : [
    ["TFE_VAULT_USE_EXTERNAL", "extern_vault_enable", local.flag["true"]],
    ["TFE_VAULT_ADDRESS", "extern_vault_addr", var.extern_vault_addr],
    ["TFE_VAULT_NAMESPACE", "extern_vault_namespace", var.extern_vault_namespace],
    ["TFE_VAULT_PATH", "extern_vault_path", var.extern_vault_path],
    ["TFE_VAULT_ROLE_ID", "extern_vault_role_id", var.extern_vault_role_id],
    ["TFE_VAULT_SECRET_ID", "extern_vault_secret_id", var.extern_vault_secret_id],
    ["TFE_VAULT_TOKEN_RENEW", "extern_vault_token_renew", var.extern_vault_token_renew],
  ]

  flag   = var.is_replicated_deployment ? { true = "1", false = "0" } : { true = "true", false = "false" }
  column = var.is_replicated_deployment ? 1 : 0

  settings = {
    for row in concat(local.general_rows, local.external_rows, local.redis_rows, local.vault_rows) :
    row[local.column] => tostring(row[2]) if row[local.column] != null && row[2] != null
  }

  has_console = var.is_replicated_deployment && !local.active_active

  replicated_conf = {
    for name, value in {
      BypassPreflightChecks             = var.bypass_preflight_checks
      DaemonAuthenticationPassword      = random_password.console.result
      DaemonAuthenticationType          = "password"
      ImportSettingsFrom                = "/etc/ptfe-settings.json"
      LicenseBootstrapAirgapPackagePath = var.tfe_license_bootstrap_airgap_package_path
      LicenseFileLocation               = var.tfe_license_file_location
      ReleaseSequence                   = var.tfe_license_bootstrap_airgap_package_path == null ? var.release_sequence : null
      TlsBootstrapCert                  = local.certificate_path
      TlsBootstrapHostname              = local.hostname
      TlsBootstrapKey                   = local.key_path
      TlsBootstrapType                  = "server-path"
    } : name => value if value != null
  }
}

# The database, the bucket and the data disk cannot be read without this.
resource "random_password" "encryption" {
  length  = 48
  special = false
}

resource "random_password" "console" {
  length  = 24
  special = false
}
