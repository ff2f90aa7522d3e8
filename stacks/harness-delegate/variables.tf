variable "account_id" {
  description = "The Harness account that the delegate joins."
  type        = string

  validation {
    condition     = can(regex("^\\S+$", var.account_id))
    error_message = "account_id must not be empty or hold spaces."
  }
}

variable "delegate_name" {
  description = "What the delegate is called in Harness. It also names the Helm release."
  type        = string

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?$", var.delegate_name))
    error_message = "delegate_name names a Helm release: use at most 53 lower-case letters, digits, dots and dashes, with a letter or digit at each end."
  }
}

variable "delegate_token" {
  description = "The token that the delegate signs in with. Leave it empty only if `values` sets `existingDelegateToken`."
  type        = string
  sensitive   = true

  validation {
    condition     = can(coalesce(var.delegate_token, try(yamldecode(var.values).existingDelegateToken, "")))
    error_message = "delegate_token is empty. Give the token, or set existingDelegateToken in values."
  }
}

variable "manager_endpoint" {
  description = "The URL of Harness Manager, as the account's overview page shows it."
  type        = string

  validation {
    condition     = can(regex("^https?://\\S+$", var.manager_endpoint))
    error_message = "manager_endpoint must be a URL that starts with https:// or http://."
  }
}

variable "namespace" {
  description = "The Kubernetes namespace to install into."
  type        = string
  default     = "harness-delegate-ng"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", var.namespace))
    error_message = "namespace must be at most 63 lower-case letters, digits and dashes, with a letter or digit at each end."
  }
}

variable "create_namespace" {
  description = "Whether to make the namespace if it is missing."
  type        = bool
  default     = true
  nullable    = false
}

variable "helm_repository" {
  description = "The repository that holds the chart `harness-delegate-ng`."
  type        = string
  default     = "https://app.harness.io/storage/harness-download/delegate-helm-chart/"
  nullable    = false
}

variable "chart_version" {
  description = "The chart's version. If null, the newest at the first install."
  type        = string
  default     = null
}

variable "delegate_image" {
  description = "The delegate's container image. If empty, the chart's own."
  type        = string
  default     = ""
  nullable    = false
}

variable "deploy_mode" {
  description = "`KUBERNETES` for Harness's hosted service; `KUBERNETES_ONPREM` or `ONPREM` for one that you run."
  type        = string
  default     = "KUBERNETES"
  nullable    = false

  validation {
    condition     = contains(["KUBERNETES", "KUBERNETES_ONPREM", "ONPREM"], var.deploy_mode)
    error_message = "deploy_mode must be KUBERNETES, KUBERNETES_ONPREM or ONPREM."
  }
}

variable "next_gen" {
  description = "Whether the delegate serves Harness NextGen rather than FirstGen."
  type        = bool
  default     = true
  nullable    = false
}

variable "replicas" {
  description = "How many delegate pods run."
  type        = number
  default     = 1
  nullable    = false

  validation {
    condition     = var.replicas >= 0 && floor(var.replicas) == var.replicas
    error_message = "replicas must be a whole number, 0 or more."
  }
}

variable "upgrader_enabled" {
  description = "Whether an hourly job moves the delegate to the image that Harness publishes."
  type        = bool
  default     = true
  nullable    = false
}

variable "mtls_secret_name" {
  description = "A Kubernetes Secret in the namespace that holds the delegate's client certificate, for mutual TLS."
  type        = string
  default     = ""
  nullable    = false
}

variable "init_script" {
  description = "Shell commands that each pod runs before the delegate starts. They are stored in a ConfigMap."
  type        = string
  default     = ""
  nullable    = false
}

variable "proxy_host" {
  description = "The host name or address of an outbound proxy."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = !can(regex("[/@\\s]", var.proxy_host))
    error_message = "proxy_host must be a bare host. The rest of a URL goes in proxy_scheme, proxy_port, proxy_user and proxy_password."
  }
}

variable "proxy_port" {
  description = "The proxy's port."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = var.proxy_port == "" || try(tonumber(regex("^[1-9][0-9]*$", var.proxy_port)) <= 65535, false)
    error_message = "proxy_port must be empty or a port from 1 to 65535."
  }
}

variable "proxy_scheme" {
  description = "How the proxy is reached: `http` or `https`."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = contains(["", "http", "https"], lower(var.proxy_scheme))
    error_message = "proxy_scheme must be empty, http or https."
  }
}

variable "proxy_user" {
  description = "The user name for the proxy, **in base64**, which is how the chart takes it."
  type        = string
  default     = ""
  nullable    = false
  sensitive   = true

  validation {
    condition     = can(base64decode(var.proxy_user))
    error_message = "proxy_user must be in base64. Encode it with: printf %s NAME | base64"
  }
}

variable "proxy_password" {
  description = "The password for the proxy, **in base64**, which is how the chart takes it."
  type        = string
  default     = ""
  nullable    = false
  sensitive   = true

  validation {
    condition     = can(base64decode(var.proxy_password))
    error_message = "proxy_password must be in base64. Encode it with: printf %s PASSWORD | base64"
  }

  validation {
    condition     = var.proxy_password == "" || var.proxy_user != "" || can(yamldecode(var.values).proxyUser)
    error_message = "proxy_password needs proxy_user: without a user, the chart gives the delegate neither."
  }
}

variable "no_proxy" {
  description = "Hosts and domain suffixes to reach directly, between commas, as in `.example.com,registry`. No wildcards."
  type        = string
  default     = ""
  nullable    = false
}

variable "values" {
  description = "A YAML document of chart values. It is merged last, over every input but the token and the proxy's credentials."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^(\\s|#.*|---)*$", var.values)) || can(keys(yamldecode(var.values)))
    error_message = "values must be empty or one YAML document whose top level is a mapping."
  }
}
