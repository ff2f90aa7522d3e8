resource "google_compute_instance_template" "this" {
  project      = var.project
  region       = var.region
  name_prefix  = "${local.name}-"
  machine_type = var.vm_machine_type
  labels       = var.labels
  metadata     = merge(var.vm_metadata, { startup-script = local.startup_script })

  disk {
    boot         = true
    source_image = var.vm_disk_source_image
    disk_size_gb = var.vm_disk_size
    disk_type    = var.vm_disk_type
    labels       = var.labels
  }

  dynamic "disk" {
    for_each = local.on_disk ? [local.data_device] : []

    content {
      device_name  = disk.value
      boot         = false
      auto_delete  = false
      disk_size_gb = var.vm_mounted_disk_size
      disk_type    = "pd-ssd"
      labels       = var.labels
    }
  }

  network_interface {
    subnetwork = local.subnetwork

    dynamic "access_config" {
      for_each = var.enable_public_ssh_access ? [true] : []

      content {}
    }
  }

  service_account {
    email  = local.account
    scopes = ["cloud-platform"]
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_health_check" "repair" {
  project             = var.project
  name                = "${local.name}-repair"
  check_interval_sec  = var.vm_mig_check_interval_sec
  timeout_sec         = var.vm_mig_timeout_sec
  healthy_threshold   = var.vm_mig_healthy_threshold
  unhealthy_threshold = var.vm_mig_unhealthy_threshold

  https_health_check {
    port         = 443
    request_path = "/_health_check"
  }

  depends_on = [google_project_service.this]
}

resource "google_compute_region_instance_group_manager" "this" {
  project            = var.project
  region             = var.region
  name               = local.name
  base_instance_name = local.name
  target_size        = var.node_count

  version {
    instance_template = google_compute_instance_template.this.self_link
  }

  named_port {
    name = "https"
    port = 443
  }

  auto_healing_policies {
    health_check      = google_compute_health_check.repair.id
    initial_delay_sec = var.vm_mig_initial_delay_sec
  }

  # An upgrade migrates the database, so running nodes are left alone and the operator picks the moment.
  update_policy {
    type                         = "OPPORTUNISTIC"
    minimal_action               = "REPLACE"
    replacement_method           = "RECREATE"
    instance_redistribution_type = "NONE"
    max_surge_fixed              = 0
    max_unavailable_fixed        = 5 # at least the number of zones, or Google refuses it
  }

  dynamic "stateful_disk" {
    for_each = local.on_disk ? [local.data_device] : []

    content {
      device_name = stateful_disk.value
      delete_rule = var.deletion_protection ? "NEVER" : "ON_PERMANENT_INSTANCE_DELETION"
    }
  }

  # What a node needs as it boots.
  depends_on = [
    google_compute_firewall.ingress,
    google_compute_router_nat.this,
    google_secret_manager_secret_iam_member.nodes,
    google_secret_manager_secret_version.settings,
    google_storage_bucket_iam_member.nodes,
  ]
}
