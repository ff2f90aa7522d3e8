variable "load_balancer" {
  description = "`PUBLIC` or `PRIVATE` for an HTTPS load balancer, or `PRIVATE_TCP` to pass connections through to the nodes."
  type        = string
  default     = "PRIVATE"
  nullable    = false

  validation {
    condition     = contains(["PRIVATE", "PRIVATE_TCP", "PUBLIC"], var.load_balancer)
    error_message = "load_balancer must be PRIVATE, PRIVATE_TCP or PUBLIC."
  }
}

variable "ssl_certificate_name" {
  description = "The Compute Engine certificate that the HTTPS load balancer serves: a global one for `PUBLIC`, a regional one for `PRIVATE`."
  type        = string
  default     = null

  validation {
    condition     = var.ssl_certificate_name != null || var.load_balancer == "PRIVATE_TCP"
    error_message = "ssl_certificate_name is needed when load_balancer is PUBLIC or PRIVATE."
  }
}

variable "dns_create_record" {
  description = "Whether to point `fqdn` at the load balancer in Cloud DNS."
  type        = bool
  default     = true
  nullable    = false
}

variable "dns_zone_name" {
  description = "The Cloud DNS zone for that record."
  type        = string
  default     = null

  validation {
    condition     = var.dns_zone_name != null || !var.dns_create_record
    error_message = "dns_zone_name is needed unless dns_create_record is false."
  }
}

variable "network" {
  description = "The self link of a network to use as it is. It must bring its own firewall rules, NAT, private services access and proxy-only subnetwork. If null, all these are made."
  type        = string
  default     = null
}

variable "subnetwork" {
  description = "The self link of the nodes' subnetwork in that network."
  type        = string
  default     = null

  validation {
    condition     = (var.subnetwork == null) == (var.network == null)
    error_message = "subnetwork and network go together: set both or neither."
  }

  validation {
    condition     = var.subnetwork == null || can(regex("regions/[^/]+/subnetworks/", var.subnetwork))
    error_message = "subnetwork must be a self link, such as projects/P/regions/R/subnetworks/NAME."
  }
}

variable "networking_subnet_range" {
  description = "The addresses of the nodes' subnetwork."
  type        = string
  default     = "10.0.0.0/16"
  nullable    = false

  validation {
    condition     = can(cidrhost(var.networking_subnet_range, 0))
    error_message = "networking_subnet_range must be a range such as 10.0.0.0/16."
  }
}

variable "networking_reserve_subnet_range" {
  description = "The addresses of the `PRIVATE` load balancer's proxies."
  type        = string
  default     = "10.2.0.0/16"
  nullable    = false

  validation {
    condition     = can(cidrhost(var.networking_reserve_subnet_range, 0))
    error_message = "networking_reserve_subnet_range must be a range such as 10.0.0.0/16."
  }
}

variable "networking_ip_allow_list" {
  description = "Who may connect to the nodes, and through the `PUBLIC` and `PRIVATE_TCP` load balancers. It does not filter the `PRIVATE` one."
  type        = list(string)
  default     = ["0.0.0.0/0"]
  nullable    = false

  validation {
    condition     = alltrue([for range in var.networking_ip_allow_list : can(cidrhost(range, 0)) || can(cidrhost("${range}/32", 0))])
    error_message = "Each of networking_ip_allow_list must be an address or a range such as 10.0.0.0/8."
  }
}

variable "networking_firewall_ports" {
  description = "TCP ports or ranges, beyond 80 and 443, that those addresses may reach on the nodes."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for ports in var.networking_firewall_ports : can(regex("^[0-9]{1,5}(-[0-9]{1,5})?$", ports))])
    error_message = "Each of networking_firewall_ports must be a port or a range such as 9090-9091."
  }
}

variable "networking_healthcheck_ips" {
  description = "Where Google's health checks and public proxies connect from."
  type        = list(string)
  default     = ["35.191.0.0/16", "209.85.152.0/22", "209.85.204.0/22", "130.211.0.0/22"]
  nullable    = false

  validation {
    condition     = alltrue([for range in var.networking_healthcheck_ips : can(cidrhost(range, 0)) || can(cidrhost("${range}/32", 0))])
    error_message = "Each of networking_healthcheck_ips must be an address or a range such as 10.0.0.0/8."
  }

  validation {
    condition     = length(var.networking_healthcheck_ips) > 0
    error_message = "networking_healthcheck_ips must not be empty: the group would replace its nodes without end."
  }
}

variable "ssh_source_ranges" {
  description = "Who may reach SSH and Replicated's console. The default is Identity-Aware Proxy."
  type        = list(string)
  default     = ["35.235.240.0/20"]
  nullable    = false

  validation {
    condition     = alltrue([for range in var.ssh_source_ranges : can(cidrhost(range, 0)) || can(cidrhost("${range}/32", 0))])
    error_message = "Each of ssh_source_ranges must be an address or a range such as 10.0.0.0/8."
  }
}

variable "enable_public_ssh_access" {
  description = "Whether nodes get public addresses, with SSH open to everyone. `networking_ip_allow_list` can then reach them from the internet too."
  type        = bool
  default     = false
  nullable    = false
}

variable "proxy_ip" {
  description = "The host of a proxy for the nodes' outbound HTTP and HTTPS."
  type        = string
  default     = null
}

variable "proxy_port" {
  description = "That proxy's port."
  type        = string
  default     = null

  validation {
    condition     = var.proxy_port == null || try(tonumber(regex("^[1-9][0-9]*$", tostring(var.proxy_port))) <= 65535, false)
    error_message = "proxy_port must be a port from 1 to 65535."
  }

  validation {
    condition     = (var.proxy_port == null) == (var.proxy_ip == null)
    error_message = "proxy_port and proxy_ip go together: set both or neither."
  }
}

variable "trusted_proxies" {
  description = "Proxies, beyond the load balancer, whose word is taken for a client's address."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for range in var.trusted_proxies : can(cidrhost(range, 0)) || can(cidrhost("${range}/32", 0))])
    error_message = "Each of trusted_proxies must be an address or a range such as 10.0.0.0/8."
  }
}
