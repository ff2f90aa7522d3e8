locals {
  address = one(concat(google_compute_global_address.public[*].address, google_compute_address.private[*].address))
}

resource "google_dns_record_set" "this" {
  count = var.dns_create_record ? 1 : 0

  project      = var.project
  managed_zone = var.dns_zone_name
  name         = "${local.hostname}."
  type         = "A"
  ttl          = 300
  rrdatas      = [local.address]
}
