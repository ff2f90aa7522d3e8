provider "helm" {
  kubernetes {
    host                   = var.host
    token                  = var.token
    cluster_ca_certificate = var.cluster_ca_certificate
  }
}

locals {
  # Each of these is left out at the chart's own default, so that `values_file` can set it. That matters most for
  # the clean-up: a file that turns it off must never be overruled by an input nobody wrote.
  cleanup       = { for off in [!var.crd_cleanup] : "crds" => { cleanupOnDelete = false } if off }
  feature_gates = { for gates in compact([var.feature_gates]) : "featureGates" => gates }
  pull_secret   = { for name in compact([var.image_pull_secret]) : "pullSecret" => name }
  allocator     = { for address in compact([var.load_balancer_ip]) : "allocator" => { service = { loadBalancerIP = address } } }

  inputs = {
    agones = merge(local.cleanup, local.feature_gates, local.allocator, {
      controller = { logLevel = var.log_level }
      image = {
        registry   = var.image_registry
        controller = merge(local.pull_secret, { pullPolicy = var.pull_policy })
        extensions = local.pull_secret
        processor  = local.pull_secret
        sdk        = { alwaysPull = var.always_pull_sidecar }
      }
      ping = {
        http = { serviceType = var.ping_service_type }
        udp  = { serviceType = var.ping_service_type, expose = var.udp_expose }
      }
    })
    gameservers = {
      namespaces = var.gameserver_namespaces
      minPort    = var.gameserver_minPort
      maxPort    = var.gameserver_maxPort
    }
  }
}

resource "helm_release" "agones" {
  name             = "agones"
  namespace        = "agones-system"
  create_namespace = true
  repository       = var.repository
  chart            = var.chart
  version          = var.agones_version == "" ? null : var.agones_version
  force_update     = var.force_update
  timeout          = 420
  values           = concat([for path in compact([var.values_file]) : file(path)], [yamlencode(local.inputs)])

  dynamic "set" {
    for_each = var.set_values

    content {
      name  = set.value.name
      value = set.value.value
      type  = coalesce(set.value.type, "auto")
    }
  }

  dynamic "set_list" {
    for_each = var.set_list_values

    content {
      name  = set_list.value.name
      value = set_list.value.value
    }
  }

  dynamic "set_sensitive" {
    # A sensitive collection cannot drive `for_each`, so the mark moves from the set to each value.
    for_each = nonsensitive(var.set_sensitive_values)

    content {
      name  = set_sensitive.value.name
      value = sensitive(set_sensitive.value.value)
      type  = coalesce(set_sensitive.value.type, "auto")
    }
  }
}
