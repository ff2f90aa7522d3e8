locals {
  # An empty input is left out, so that the chart's default stands.
  inputs = {
    for key, value in {
      accountId           = var.account_id
      delegateDockerImage = var.delegate_image
      delegateName        = var.delegate_name
      deployMode          = var.deploy_mode
      initScript          = var.init_script
      managerEndpoint     = var.manager_endpoint
      mTLS                = { secretName = var.mtls_secret_name }
      namespace           = var.namespace
      nextGen             = var.next_gen
      noProxy             = var.no_proxy
      proxyHost           = var.proxy_host
      proxyPort           = var.proxy_port
      proxyScheme         = var.proxy_scheme
      replicas            = var.replicas
      upgrader            = { enabled = var.upgrader_enabled }
    } : key => value if value != ""
  }

  secrets = {
    delegateToken = var.delegate_token == null ? "" : var.delegate_token
    proxyPassword = replace(var.proxy_password, "/\\s/", "") # `base64` wraps long lines
    proxyUser     = replace(var.proxy_user, "/\\s/", "")
  }
}

resource "helm_release" "delegate" {
  name             = var.delegate_name
  namespace        = var.namespace
  create_namespace = var.create_namespace
  repository       = var.helm_repository
  chart            = "harness-delegate-ng"
  version          = var.chart_version
  values           = compact([yamlencode(local.inputs), var.values])

  # The provider repeats `values` in the release's `metadata`, which plans show. It hides only what is set here.
  dynamic "set_sensitive" {
    for_each = [for key in keys(local.secrets) : key if nonsensitive(sensitive(local.secrets[key] != ""))]

    content {
      name = set_sensitive.value
      type = "string"
      # Helm reads this as it reads --set, where a comma ends the value and a brace opens a list.
      value = replace(local.secrets[set_sensitive.value], "/[\\\\,{]/", "\\$0")
    }
  }
}
