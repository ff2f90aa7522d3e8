variable "host" {
  description = "The URL of the cluster's API server."
  type        = string
}

variable "token" {
  description = "A bearer token for the cluster."
  type        = string
  sensitive   = true
}

variable "cluster_ca_certificate" {
  description = "The certificate of the cluster's authority, in PEM."
  type        = string

  validation {
    condition     = can(regex("^$|-----BEGIN CERTIFICATE-----", var.cluster_ca_certificate == null ? "" : var.cluster_ca_certificate))
    error_message = "cluster_ca_certificate must be PEM text. If yours is in base64, pass it through base64decode()."
  }
}

variable "repository" {
  description = "The repository that holds the chart. Set it to null when `chart` is a URL."
  type        = string
  default     = "https://agones.dev/chart/stable"
}

variable "chart" {
  description = "The chart's name in the repository, or the path of a local copy."
  type        = string
  default     = "agones"
  nullable    = false
}

variable "agones_version" {
  description = "The chart's version. If empty, the newest at the first install."
  type        = string
  default     = ""
  nullable    = false
}

variable "force_update" {
  description = "Whether an upgrade replaces objects instead of patching them."
  type        = bool
  default     = true
  nullable    = false
}

variable "crd_cleanup" {
  description = "Whether uninstalling first deletes every fleet and game server."
  type        = bool
  default     = true
  nullable    = false
}

variable "feature_gates" {
  description = "Features to turn on or off, as in `PlayerTracking=true&Example=false`."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^(\\w+=(?i:true|false|t|f|1|0)(&|$))*$", var.feature_gates))
    error_message = "feature_gates must be pairs such as Name=true, joined by &."
  }
}

variable "log_level" {
  description = "How much the controller logs."
  type        = string
  default     = "info"
  nullable    = false

  validation {
    condition     = contains(["trace", "debug", "info", "warning", "error", "fatal", "panic"], var.log_level)
    error_message = "log_level must be trace, debug, info, warning, error, fatal or panic."
  }
}

variable "image_registry" {
  description = "Where Agones's images are pulled from."
  type        = string
  default     = "us-docker.pkg.dev/agones-images/release"
  nullable    = false
}

variable "image_pull_secret" {
  description = "A Kubernetes Secret in `agones-system` with credentials for that registry."
  type        = string
  default     = ""
  nullable    = false
}

variable "pull_policy" {
  description = "When the controller's image is pulled."
  type        = string
  default     = "IfNotPresent"
  nullable    = false

  validation {
    condition     = contains(["Always", "IfNotPresent", "Never"], var.pull_policy)
    error_message = "pull_policy must be Always, IfNotPresent or Never."
  }
}

variable "always_pull_sidecar" {
  description = "Whether each game server pulls the SDK sidecar's image anew."
  type        = bool
  default     = false
  nullable    = false
}

variable "ping_service_type" {
  description = "The type of the Services through which players measure latency."
  type        = string
  default     = "LoadBalancer"
  nullable    = false

  validation {
    condition     = contains(["ClusterIP", "NodePort", "LoadBalancer"], var.ping_service_type)
    error_message = "ping_service_type must be ClusterIP, NodePort or LoadBalancer."
  }
}

variable "udp_expose" {
  description = "Whether latency can be measured over UDP as well as HTTP."
  type        = bool
  default     = true
  nullable    = false
}

variable "load_balancer_ip" {
  description = "A reserved address for the allocator's load balancer. If empty, the cloud picks one."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = var.load_balancer_ip == "" || can(cidrhost("${var.load_balancer_ip}/32", 0))
    error_message = "load_balancer_ip must be empty or one IP address."
  }
}

variable "gameserver_minPort" {
  description = "The lowest node port that a game server can get."
  type        = number
  default     = 7000
  nullable    = false

  validation {
    condition     = var.gameserver_minPort >= 1 && var.gameserver_minPort <= 65535 && floor(var.gameserver_minPort) == var.gameserver_minPort
    error_message = "gameserver_minPort must be a port from 1 to 65535."
  }
}

variable "gameserver_maxPort" {
  description = "The highest node port that a game server can get."
  type        = number
  default     = 8000
  nullable    = false

  validation {
    condition     = var.gameserver_maxPort >= var.gameserver_minPort && var.gameserver_maxPort <= 65535 && floor(var.gameserver_maxPort) == var.gameserver_maxPort
    error_message = "gameserver_maxPort must be a port from gameserver_minPort to 65535."
  }
}

variable "gameserver_namespaces" {
  description = "The namespaces where game servers may run. They must exist already."
  type        = list(string)
  default     = ["default"]
  nullable    = false

  validation {
    condition     = alltrue([for name in var.gameserver_namespaces : can(regex("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", name))])
    error_message = "Each of gameserver_namespaces must be at most 63 lower-case letters, digits and dashes, with a letter or digit at each end."
  }
}

variable "values_file" {
  description = "The path of a YAML file of chart values. The other inputs go over it, unless they are empty."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = var.values_file == "" || try(fileexists(var.values_file), false)
    error_message = "values_file names no file. A relative path starts from the working directory."
  }
}

variable "set_values" {
  description = "Chart values as for `helm --set`, over the file and the other inputs. `type` is `auto` or `string`."
  type        = set(object({ name = string, value = string, type = optional(string, "auto") }))
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for item in var.set_values : contains(["", "auto", "string"], item.type)])
    error_message = "Each type in set_values must be auto or string."
  }
}

variable "set_list_values" {
  description = "The same for values that are lists."
  type        = set(object({ name = string, value = list(string) }))
  default     = []
  nullable    = false
}

variable "set_sensitive_values" {
  description = "The same for values that plans must not show. As with `helm --set`, a comma needs a backslash before it."
  type        = set(object({ name = string, value = string, type = optional(string, "auto") }))
  default     = []
  nullable    = false
  sensitive   = true

  validation {
    condition     = alltrue([for item in var.set_sensitive_values : contains(["", "auto", "string"], item.type)])
    error_message = "Each type in set_sensitive_values must be auto or string."
  }

  # The provider's own error would print the part after the comma.
  validation {
    condition     = alltrue([for item in var.set_sensitive_values : can(regex("(?s)^(\\{.*\\}|([^\\\\,]|\\\\.)*)$", item.value))])
    error_message = "A value in set_sensitive_values has a bare comma, where Helm would cut it. Put a backslash before each comma and each backslash."
  }
}
