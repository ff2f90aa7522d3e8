locals {
  own_network = var.network == null
  network     = local.own_network ? google_compute_network.this[0].id : trimprefix(var.network, "https://www.googleapis.com/compute/v1/")
  subnetwork  = local.own_network ? google_compute_subnetwork.nodes[0].id : var.subnetwork
  region      = local.own_network ? google_compute_subnetwork.nodes[0].region : regex("regions/([^/]+)/", var.subnetwork)[0]

  proxy_ranges = var.load_balancer == "PRIVATE" ? [var.networking_reserve_subnet_range] : []

  ingress = {
    clients  = { from = var.networking_ip_allow_list, ports = concat(["80", "443"], var.networking_firewall_ports) }
    google   = { from = concat(var.networking_healthcheck_ips, local.proxy_ranges), ports = ["443"] }
    operator = { from = var.ssh_source_ranges, ports = concat(["22"], local.has_console ? ["8800"] : []) }
    ssh      = { from = var.enable_public_ssh_access ? ["0.0.0.0/0"] : [], ports = ["22"] }
  }
}

resource "google_compute_network" "this" {
  count = local.own_network ? 1 : 0

  project                 = var.project
  name                    = local.name
  auto_create_subnetworks = false

  depends_on = [google_project_service.this]
}

resource "google_compute_subnetwork" "nodes" {
  count = local.own_network ? 1 : 0

  project                  = var.project
  region                   = var.region
  name                     = "${local.name}-nodes"
  network                  = local.network
  ip_cidr_range            = var.networking_subnet_range
  private_ip_google_access = true
}

resource "google_compute_subnetwork" "proxies" {
  count = local.own_network && var.load_balancer == "PRIVATE" ? 1 : 0

  project       = var.project
  region        = var.region
  name          = "${local.name}-proxies"
  network       = local.network
  ip_cidr_range = var.networking_reserve_subnet_range
  purpose       = "REGIONAL_MANAGED_PROXY"
  role          = "ACTIVE"
}

resource "google_compute_router" "this" {
  count = local.own_network ? 1 : 0

  project = var.project
  region  = var.region
  name    = local.name
  network = local.network
}

resource "google_compute_address" "outbound" {
  count = local.own_network ? 1 : 0

  project = var.project
  region  = var.region
  name    = "${local.name}-outbound"

  depends_on = [google_project_service.this]
}

resource "google_compute_router_nat" "this" {
  count = local.own_network ? 1 : 0

  project                            = var.project
  region                             = var.region
  name                               = local.name
  router                             = google_compute_router.this[0].name
  nat_ip_allocate_option             = "MANUAL_ONLY"
  nat_ips                            = [google_compute_address.outbound[0].self_link]
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
  # Concurrent runs use up the default of 64.
  min_ports_per_vm = 4096
}

resource "google_compute_firewall" "ingress" {
  # A rule with no sources would admit everyone.
  for_each = { for name, rule in local.ingress : name => rule if local.own_network && length(rule.from) > 0 }

  project                 = var.project
  name                    = "${local.name}-${each.key}"
  network                 = local.network
  source_ranges           = each.value.from
  target_service_accounts = [local.account]

  allow {
    protocol = "tcp"
    ports    = each.value.ports
  }
}

# 8201 joins the nodes' built-in Vaults. 443 lets a node call the installation through a `PRIVATE_TCP` load balancer.
resource "google_compute_firewall" "peers" {
  count = local.own_network ? 1 : 0

  project                 = var.project
  name                    = "${local.name}-peers"
  network                 = local.network
  source_service_accounts = [local.account]
  target_service_accounts = [local.account]

  allow {
    protocol = "tcp"
    ports    = ["443", "8201"]
  }
}

resource "google_compute_global_address" "services" {
  count = local.own_network && !local.on_disk ? 1 : 0

  project       = var.project
  name          = "${local.name}-services"
  network       = local.network
  address_type  = "INTERNAL"
  purpose       = "VPC_PEERING"
  prefix_length = 20

  # Google picks a range that is free, so ours must be taken first.
  depends_on = [google_compute_subnetwork.nodes, google_compute_subnetwork.proxies]
}

resource "google_service_networking_connection" "this" {
  count = local.own_network && !local.on_disk ? 1 : 0

  network                 = local.network
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = [google_compute_global_address.services[0].name]
  # Cloud SQL holds the connection for days after its instance is deleted.
  deletion_policy = "ABANDON"
}
