# `PRIVATE` and `PRIVATE_TCP` share an address and a backend. `PRIVATE` puts an HTTPS proxy between them.
locals {
  private        = 1 - local.public
  proxied        = var.load_balancer == "PRIVATE"
  private_scheme = local.proxied ? "INTERNAL_MANAGED" : "INTERNAL"
}

resource "google_compute_address" "private" {
  count = local.private

  project      = var.project
  region       = var.region
  name         = "${local.name}-private"
  address_type = "INTERNAL"
  subnetwork   = local.subnetwork

  depends_on = [google_project_service.this]
}

resource "google_compute_region_health_check" "private" {
  count = local.private

  project = var.project
  region  = var.region
  name    = "${local.name}-private"

  https_health_check {
    port         = 443
    request_path = "/_health_check"
  }

  depends_on = [google_project_service.this]
}

resource "google_compute_region_backend_service" "private" {
  count = local.private

  project               = var.project
  region                = var.region
  name                  = "${local.name}-private"
  load_balancing_scheme = local.private_scheme
  protocol              = local.proxied ? "HTTPS" : "TCP"
  port_name             = local.proxied ? "https" : null
  timeout_sec           = local.proxied ? 300 : null
  health_checks         = [google_compute_region_health_check.private[0].id]

  backend {
    group           = google_compute_region_instance_group_manager.this.instance_group
    balancing_mode  = local.proxied ? "UTILIZATION" : "CONNECTION"
    capacity_scaler = local.proxied ? 1 : null
  }
}

resource "google_compute_region_url_map" "private" {
  count = local.proxied ? 1 : 0

  project         = var.project
  region          = var.region
  name            = "${local.name}-private"
  default_service = google_compute_region_backend_service.private[0].id
}

resource "google_compute_region_ssl_policy" "private" {
  count = local.proxied ? 1 : 0

  project         = var.project
  region          = local.region
  name            = "${local.name}-private"
  profile         = "MODERN"
  min_tls_version = "TLS_1_2"

  depends_on = [google_project_service.this]
}

resource "google_compute_region_target_https_proxy" "private" {
  count = local.proxied ? 1 : 0

  project          = var.project
  region           = var.region
  name             = "${local.name}-private"
  url_map          = google_compute_region_url_map.private[0].id
  ssl_certificates = [var.ssl_certificate_name]
  ssl_policy       = google_compute_region_ssl_policy.private[0].id
}

resource "google_compute_forwarding_rule" "private" {
  count = local.private

  project               = var.project
  region                = var.region
  name                  = "${local.name}-private"
  labels                = var.labels
  load_balancing_scheme = local.private_scheme
  network               = local.network
  subnetwork            = local.subnetwork
  ip_address            = google_compute_address.private[0].address
  target                = one(google_compute_region_target_https_proxy.private[*].id)
  port_range            = local.proxied ? "443" : null
  backend_service       = local.proxied ? null : google_compute_region_backend_service.private[0].id
  ports                 = local.proxied ? null : ["80", "443"]

  depends_on = [google_compute_subnetwork.proxies]
}
