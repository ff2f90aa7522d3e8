variable "is_replicated_deployment" {
  description = "Whether Replicated installs the application. If false, it runs as one container."
  type        = bool
  default     = true
  nullable    = false
}

variable "container_runtime_engine" {
  description = "What runs that container: `docker`, or `podman` on RHEL."
  type        = string
  default     = "docker"
  nullable    = false

  validation {
    condition     = contains(["docker", "podman"], var.container_runtime_engine)
    error_message = "container_runtime_engine must be docker or podman."
  }

  validation {
    condition     = var.container_runtime_engine != "podman" || (var.distribution == "rhel" && !var.is_replicated_deployment)
    error_message = "container_runtime_engine can be podman only if distribution is rhel and is_replicated_deployment is false."
  }
}

variable "hc_license" {
  description = "Without Replicated: the text of the licence."
  type        = string
  default     = null
  sensitive   = true

  validation {
    condition     = var.is_replicated_deployment || can(coalesce(var.hc_license))
    error_message = "hc_license is needed when is_replicated_deployment is false."
  }
}

variable "tfe_image" {
  description = "Without Replicated: the application's image."
  type        = string
  default     = "images.releases.hashicorp.com/hashicorp/terraform-enterprise:v202311-1"
  nullable    = false
}

variable "registry" {
  description = "Without Replicated: the registry to sign in to. HashiCorp's takes the licence as its password."
  type        = string
  default     = "images.releases.hashicorp.com"
  nullable    = false
}

variable "registry_username" {
  description = "The user for that registry."
  type        = string
  default     = null
}

variable "registry_password" {
  description = "The password for any other registry."
  type        = string
  default     = null
  sensitive   = true

  validation {
    condition     = var.registry_password == null || var.registry_username != null || var.registry == "images.releases.hashicorp.com"
    error_message = "registry_password needs registry_username."
  }
}

variable "http_port" {
  description = "Without Replicated: the container's HTTP port. The node serves it on 80."
  type        = number
  default     = 80
  nullable    = false

  validation {
    condition     = var.http_port >= 1 && var.http_port <= 65535 && floor(var.http_port) == var.http_port
    error_message = "http_port must be a whole number from 1 to 65535."
  }
}

variable "https_port" {
  description = "Without Replicated: the container's HTTPS port. The node serves it on 443."
  type        = number
  default     = 443
  nullable    = false

  validation {
    condition     = var.https_port >= 1 && var.https_port <= 65535 && floor(var.https_port) == var.https_port
    error_message = "https_port must be a whole number from 1 to 65535."
  }

  validation {
    condition     = var.https_port != var.http_port
    error_message = "https_port must differ from http_port."
  }
}

variable "tfe_license_secret_id" {
  description = "With Replicated: the Secret Manager secret that holds the licence file in base64."
  type        = string
  default     = null

  validation {
    condition     = var.tfe_license_secret_id != null || !var.is_replicated_deployment || var.tfe_license_bootstrap_airgap_package_path != null
    error_message = "tfe_license_secret_id is needed with Replicated, unless an air-gapped image holds the licence."
  }
}

variable "tfe_license_file_location" {
  description = "With Replicated: the licence file's path on a node."
  type        = string
  default     = "/etc/terraform-enterprise.rli"
  nullable    = false

  validation {
    condition     = var.tfe_license_file_location == null || can(regex("^(/[-\\w.]+)+/?$", var.tfe_license_file_location))
    error_message = "tfe_license_file_location must be an absolute path of letters, digits, dots, dashes and underscores."
  }
}

variable "release_sequence" {
  description = "With Replicated: the release to install. If null, each new node takes the newest."
  type        = number
  default     = null
}

variable "bypass_preflight_checks" {
  description = "With Replicated: whether to start without its checks of the node."
  type        = bool
  default     = false
  nullable    = false
}

variable "tfe_license_bootstrap_airgap_package_path" {
  description = "With Replicated: the air-gap bundle's path on a node. Without `airgap_url`, the image must hold the bundle, Docker and the unpacked installer in `/etc/replicated`."
  type        = string
  default     = null

  validation {
    condition     = var.tfe_license_bootstrap_airgap_package_path == null || can(regex("^(/[-\\w.]+)+/?$", var.tfe_license_bootstrap_airgap_package_path))
    error_message = "tfe_license_bootstrap_airgap_package_path must be an absolute path of letters, digits, dots, dashes and underscores."
  }

  validation {
    condition     = var.tfe_license_bootstrap_airgap_package_path == null || var.is_replicated_deployment
    error_message = "tfe_license_bootstrap_airgap_package_path works only with is_replicated_deployment."
  }
}

variable "airgap_url" {
  description = "Where nodes download that bundle from."
  type        = string
  default     = null
  sensitive   = true

  validation {
    condition     = var.airgap_url == null || var.tfe_license_bootstrap_airgap_package_path != null
    error_message = "airgap_url needs tfe_license_bootstrap_airgap_package_path, where the bundle is saved."
  }
}
