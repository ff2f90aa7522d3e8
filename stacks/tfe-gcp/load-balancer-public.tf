locals {
  public = var.load_balancer == "PUBLIC" ? 1 : 0
}

resource "google_compute_global_address" "public" {
  count = local.public

  project = var.project
  name    = "${local.name}-public"

  depends_on = [google_project_service.this]
}

resource "google_compute_health_check" "public" {
  count = local.public

  project = var.project
  name    = "${local.name}-public"

  https_health_check {
    port         = 443
    request_path = "/_health_check"
  }

  depends_on = [google_project_service.this]
}

# The firewall sees only Google's proxies, so clients are filtered here.
resource "google_compute_security_policy" "public" {
  count = local.public

  project = var.project
  name    = local.name

  dynamic "rule" {
    # A rule takes ten ranges at most. Runs call the installation from the nodes' outbound address.
    for_each = chunklist(concat(var.networking_ip_allow_list, google_compute_address.outbound[*].address), 10)

    content {
      action   = "allow"
      priority = rule.key

      match {
        versioned_expr = "SRC_IPS_V1"

        config {
          src_ip_ranges = contains(rule.value, "0.0.0.0/0") ? ["*"] : rule.value
        }
      }
    }
  }

  rule {
    action   = "deny(403)"
    priority = 2147483647

    match {
      versioned_expr = "SRC_IPS_V1"

      config {
        src_ip_ranges = ["*"]
      }
    }
  }

  depends_on = [google_project_service.this]
}

resource "google_compute_backend_service" "public" {
  count = local.public

  project               = var.project
  name                  = "${local.name}-public"
  load_balancing_scheme = "EXTERNAL_MANAGED"
  protocol              = "HTTPS"
  port_name             = "https"
  timeout_sec           = 300
  health_checks         = [google_compute_health_check.public[0].id]
  security_policy       = google_compute_security_policy.public[0].id

  backend {
    group = google_compute_region_instance_group_manager.this.instance_group
  }
}

resource "google_compute_url_map" "public" {
  count = local.public

  project         = var.project
  name            = "${local.name}-public"
  default_service = google_compute_backend_service.public[0].id
}

resource "google_compute_ssl_policy" "public" {
  count = local.public

  project         = var.project
  name            = "${local.name}-public"
  profile         = "MODERN"
  min_tls_version = "TLS_1_2"

  depends_on = [google_project_service.this]
}

resource "google_compute_target_https_proxy" "public" {
  count = local.public

  project          = var.project
  name             = "${local.name}-public"
  url_map          = google_compute_url_map.public[0].id
  ssl_certificates = [var.ssl_certificate_name]
  ssl_policy       = google_compute_ssl_policy.public[0].id
}

resource "google_compute_global_forwarding_rule" "public" {
  count = local.public

  project               = var.project
  name                  = "${local.name}-public"
  labels                = var.labels
  load_balancing_scheme = "EXTERNAL_MANAGED"
  ip_address            = google_compute_global_address.public[0].address
  port_range            = "443"
  target                = google_compute_target_https_proxy.public[0].id
}
