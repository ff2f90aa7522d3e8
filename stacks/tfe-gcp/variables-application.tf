variable "ssl_certificate_secret" {
  description = "The Secret Manager secret that holds the nodes' PEM certificate in base64. If null, and no file is at its path, a node signs its own."
  type        = string
  default     = null

  validation {
    condition     = var.ssl_certificate_secret != null || var.load_balancer != "PRIVATE_TCP" || var.tls_bootstrap_cert_pathname != null
    error_message = "ssl_certificate_secret is needed when load_balancer is PRIVATE_TCP, where clients see the nodes' certificate, unless the image has one at tls_bootstrap_cert_pathname."
  }
}

variable "ssl_private_key_secret" {
  description = "The same for its private key."
  type        = string
  default     = null

  validation {
    condition     = (var.ssl_private_key_secret == null) == (var.ssl_certificate_secret == null)
    error_message = "ssl_private_key_secret and ssl_certificate_secret go together: set both or neither."
  }
}

variable "ca_certificate_secret_id" {
  description = "The same for authorities that the nodes and the application should trust."
  type        = string
  default     = null
}

variable "tls_bootstrap_cert_pathname" {
  description = "The certificate's path on a node. If null, `/etc/tfe/certificate.pem`."
  type        = string
  default     = null

  validation {
    condition     = var.tls_bootstrap_cert_pathname == null || can(regex("^(/[-\\w.]+)+/?$", var.tls_bootstrap_cert_pathname))
    error_message = "tls_bootstrap_cert_pathname must be an absolute path of letters, digits, dots, dashes and underscores."
  }
}

variable "tls_bootstrap_key_pathname" {
  description = "The key's path on a node. If null, `/etc/tfe/key.pem`."
  type        = string
  default     = null

  validation {
    condition     = var.tls_bootstrap_key_pathname == null || can(regex("^(/[-\\w.]+)+/?$", var.tls_bootstrap_key_pathname))
    error_message = "tls_bootstrap_key_pathname must be an absolute path of letters, digits, dots, dashes and underscores."
  }
}

variable "tls_vers" {
  description = "The TLS versions that nodes accept: `tls_1_2`, `tls_1_3` or `tls_1_2_tls_1_3`."
  type        = string
  default     = "tls_1_2_tls_1_3"
  nullable    = false

  validation {
    condition     = contains(["tls_1_2", "tls_1_3", "tls_1_2_tls_1_3"], var.tls_vers)
    error_message = "tls_vers must be tls_1_2, tls_1_3 or tls_1_2_tls_1_3."
  }
}

variable "tls_ciphers" {
  description = "The ciphers that nodes accept, as an OpenSSL list. If null, the application's own."
  type        = string
  default     = null
}

variable "hairpin_addressing" {
  description = "Whether a node reaches `fqdn` at its own address instead of through the load balancer."
  type        = bool
  default     = false
  nullable    = false
}

variable "capacity_concurrency" {
  description = "How many runs a node takes at once."
  type        = string
  default     = "10"
  nullable    = false

  validation {
    condition     = can(regex("^[1-9][0-9]*$", var.capacity_concurrency))
    error_message = "capacity_concurrency must be a whole number of at least 1."
  }
}

variable "capacity_cpu" {
  description = "The cores that a run may use. 0 sets no limit."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.capacity_cpu >= 0
    error_message = "capacity_cpu must not be negative."
  }
}

variable "capacity_memory" {
  description = "The memory that a run may use, in MiB. If null, the application's default."
  type        = number
  default     = null
}

variable "run_pipeline_image" {
  description = "An agent image for runs. If null, the built-in one."
  type        = string
  default     = null
}

variable "custom_agent_image_tag" {
  description = "Replicated's name for `run_pipeline_image`. Either works in any installation."
  type        = string
  default     = null

  validation {
    condition     = length(distinct(compact([var.custom_agent_image_tag, var.run_pipeline_image]))) <= 1
    error_message = "custom_agent_image_tag and run_pipeline_image name different images. Set one of them."
  }
}

variable "custom_image_tag" {
  description = "An image that nodes pull at start. With Replicated and no agent image, runs use it as the legacy build worker."
  type        = string
  default     = null
}

variable "iact_subnet_list" {
  description = "Who may fetch the token that creates the first administrator."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for range in var.iact_subnet_list : can(cidrhost(range, 0)) || can(cidrhost("${range}/32", 0))])
    error_message = "Each of iact_subnet_list must be an address or a range such as 10.0.0.0/8."
  }
}

variable "iact_subnet_time_limit" {
  description = "For how many minutes after the start they may."
  type        = number
  default     = 60
  nullable    = false
}

variable "metrics_endpoint_enabled" {
  description = "Whether nodes serve metrics. Open the ports with `networking_firewall_ports`."
  type        = bool
  default     = false
  nullable    = false
}

variable "metrics_endpoint_port_http" {
  description = "The HTTP port for metrics. If null, 9090."
  type        = number
  default     = null

  validation {
    condition     = var.metrics_endpoint_port_http == null || try(tonumber(regex("^[1-9][0-9]*$", tostring(var.metrics_endpoint_port_http))) <= 65535, false)
    error_message = "metrics_endpoint_port_http must be a port from 1 to 65535."
  }
}

variable "metrics_endpoint_port_https" {
  description = "The HTTPS port for metrics. If null, 9091."
  type        = string
  default     = null

  validation {
    condition     = var.metrics_endpoint_port_https == null || try(tonumber(regex("^[1-9][0-9]*$", tostring(var.metrics_endpoint_port_https))) <= 65535, false)
    error_message = "metrics_endpoint_port_https must be a port from 1 to 65535."
  }
}

variable "license_reporting_opt_out" {
  description = "Whether to keep licence use from being reported to HashiCorp."
  type        = bool
  default     = false
  nullable    = false
}

variable "usage_reporting_opt_out" {
  description = "Whether to keep product use from being reported to HashiCorp."
  type        = bool
  default     = false
  nullable    = false
}

variable "extern_vault_enable" {
  description = "Whether to use a Vault of your own instead of the built-in one."
  type        = bool
  default     = false
  nullable    = false
}

variable "extern_vault_addr" {
  description = "That Vault's URL."
  type        = string
  default     = null

  validation {
    condition     = !var.extern_vault_enable || can(regex("^https?://", var.extern_vault_addr))
    error_message = "extern_vault_enable needs extern_vault_addr, a URL such as https://vault.example.com:8200."
  }

  validation {
    condition     = !can(coalesce(var.extern_vault_addr)) || var.extern_vault_enable
    error_message = "extern_vault_addr is set, but extern_vault_enable is false. Set both or neither: data that one Vault encrypts, another cannot read."
  }
}

variable "extern_vault_role_id" {
  description = "The role ID of the AppRole to sign in with."
  type        = string
  default     = null
  sensitive   = true

  validation {
    condition     = !var.extern_vault_enable || can(coalesce(var.extern_vault_role_id))
    error_message = "extern_vault_enable needs extern_vault_role_id."
  }
}

variable "extern_vault_secret_id" {
  description = "That AppRole's secret ID."
  type        = string
  default     = null
  sensitive   = true

  validation {
    condition     = !var.extern_vault_enable || can(coalesce(var.extern_vault_secret_id))
    error_message = "extern_vault_enable needs extern_vault_secret_id."
  }
}

variable "extern_vault_path" {
  description = "Where AppRole is mounted in Vault."
  type        = string
  default     = "auth/approle"
  nullable    = false
}

variable "extern_vault_namespace" {
  description = "The Vault namespace. If null, the root."
  type        = string
  default     = null
}

variable "extern_vault_token_renew" {
  description = "Seconds between renewals of the Vault token."
  type        = number
  default     = 3600
  nullable    = false

  validation {
    condition     = var.extern_vault_token_renew >= 1 && floor(var.extern_vault_token_renew) == var.extern_vault_token_renew
    error_message = "extern_vault_token_renew must be a whole number of at least 1."
  }
}
