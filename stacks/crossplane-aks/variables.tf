variable "cluster_name" {
  description = "An AKS cluster that has its OIDC issuer and workload identity turned on."
  type        = string
  nullable    = false
}

variable "resource_group_name" {
  description = "The cluster's resource group. The managed identity is made there too."
  type        = string
  nullable    = false
}

variable "role_scope" {
  description = "The ID of what Crossplane may manage: `/subscriptions/ID`, or better, a resource group in it. Whoever can create Crossplane's resources in the cluster gets this reach, so there is no default."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("(?i)^/(subscriptions/[0-9a-f-]{36}|providers/Microsoft\\.Management/managementGroups/[^/]+)(/[^/]+)*$", var.role_scope))
    error_message = "role_scope must be a full Azure ID, such as /subscriptions/ID/resourceGroups/NAME."
  }
}

variable "role_name" {
  description = "The role that the identity gets on that scope."
  type        = string
  default     = "Contributor"
  nullable    = false
}

variable "subscription_id" {
  description = "The cluster's subscription, where Crossplane also makes its resources. If null, `ARM_SUBSCRIPTION_ID` or the Azure CLI's."
  type        = string
  default     = null
}

variable "kubelogin_mode" {
  description = "For a cluster that signs users in through Entra ID: the `--login` mode of `kubelogin`, such as `azurecli`. If null, the cluster's local account is used."
  type        = string
  default     = null
}

variable "identity_name" {
  description = "The managed identity's name. If null, the cluster's name and `-crossplane`."
  type        = string
  default     = null

  validation {
    condition     = var.identity_name == null || can(regex("^[A-Za-z0-9][-\\w]{2,127}$", var.identity_name))
    error_message = "identity_name must be 3 to 128 letters, digits, dashes and underscores, and start with a letter or digit."
  }
}

variable "tags" {
  description = "Tags for the managed identity."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "namespace" {
  description = "The namespace of Crossplane, its providers and komoplane."
  type        = string
  default     = "crossplane-system"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", var.namespace))
    error_message = "namespace must be at most 63 lower-case letters, digits and dashes, with a letter or digit at each end."
  }
}

variable "service_account_name" {
  description = "The service account that the providers run as, and that Azure trusts."
  type        = string
  default     = "crossplane-azure"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", var.service_account_name))
    error_message = "service_account_name must be at most 63 lower-case letters, digits and dashes, with a letter or digit at each end."
  }

  validation {
    condition     = !contains(["default", "crossplane", "rbac-manager", "komoplane"], var.service_account_name)
    error_message = "service_account_name must not be default, crossplane, rbac-manager or komoplane: Kubernetes and the charts make those."
  }
}

variable "crossplane_chart" {
  description = "Where Crossplane's chart is, and YAML documents of values for it. `name` may be a local path. With no `version`, the newest at the first install."
  type = object({
    repository = optional(string, "https://charts.crossplane.io/stable")
    name       = optional(string, "crossplane")
    version    = optional(string)
    values     = optional(list(string), [])
  })
  default  = {}
  nullable = false
}

variable "komoplane_chart" {
  description = "The same for komoplane. Its values cannot add an Ingress or change the Service's type."
  type = object({
    repository = optional(string, "https://helm-charts.komodor.io")
    name       = optional(string, "komoplane")
    version    = optional(string)
    values     = optional(list(string), [])
  })
  default  = {}
  nullable = false
}

variable "provider_packages" {
  description = "Crossplane providers to install, as name and package. Take them all from one family and version."
  type        = map(string)
  default = {
    crossplane-contrib-provider-family-azure = "xpkg.crossplane.io/crossplane-contrib/provider-family-azure:v1.11.2"
  }
  nullable = false

  validation {
    condition     = alltrue([for package in values(var.provider_packages) : can(regex("^\\S+/[^/\\s]+:[^/\\s]+$", package))])
    error_message = "Each of provider_packages must end in a tag or digest, as in REGISTRY/OWNER/NAME:v1.2.3."
  }
}

variable "provider_configs" {
  description = "ProviderConfigs to make, by name. Each may aim at another subscription, if `role_scope` covers it."
  type        = map(object({ subscription_id = optional(string) }))
  default     = { default = {} }
  nullable    = false

  validation {
    condition     = length(var.provider_configs) == 0 || length(var.provider_packages) > 0
    error_message = "provider_configs needs an Azure provider in provider_packages, which brings the ProviderConfig kind."
  }
}
