variable "namespace" {
  description = "The start of every resource's name."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]([-a-z0-9]{0,34}[a-z0-9])?$", var.namespace))
    error_message = "namespace must be at most 36 lower-case letters, digits and dashes, start with a letter and not end with a dash."
  }
}

variable "fqdn" {
  description = "The host name that users reach the installation at."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^([-A-Za-z0-9]+\\.)+[-A-Za-z0-9]+\\.?$", var.fqdn))
    error_message = "fqdn must be a host name such as tfe.example.com, with no scheme or port."
  }
}

variable "node_count" {
  description = "How many nodes run. More than one turns `external` mode into `active-active`."
  type        = number
  nullable    = false

  validation {
    condition     = var.node_count >= 0 && var.node_count <= 5 && floor(var.node_count) == var.node_count
    error_message = "node_count must be a whole number from 0 to 5."
  }

  validation {
    condition     = var.node_count <= 1 || var.operational_mode != "disk"
    error_message = "node_count must be 0 or 1 when operational_mode is disk: each node would have data of its own."
  }
}

variable "distribution" {
  description = "The kind of Linux on the image: `ubuntu` or `rhel`."
  type        = string
  nullable    = false

  validation {
    condition     = contains(["ubuntu", "rhel"], var.distribution)
    error_message = "distribution must be ubuntu or rhel."
  }

  validation {
    condition     = !strcontains(var.vm_disk_source_image, var.distribution == "rhel" ? "ubuntu-os-cloud/" : "rhel-cloud/")
    error_message = "distribution does not match vm_disk_source_image, whose default is Ubuntu."
  }
}

variable "operational_mode" {
  description = "Where data lives: on a `disk`; in Cloud SQL and a bucket (`external`); or in those and Redis (`active-active`)."
  type        = string
  default     = "external"
  nullable    = false

  validation {
    condition     = contains(["disk", "external", "active-active"], var.operational_mode)
    error_message = "operational_mode must be disk, external or active-active."
  }
}

variable "project" {
  description = "The project to build in. If null, the provider's."
  type        = string
  default     = null
}

variable "region" {
  description = "The region to build in. If null, the provider's."
  type        = string
  default     = null
}

variable "labels" {
  description = "Labels for the nodes, their disks, the data stores and the load balancer."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "deletion_protection" {
  description = "Whether the database, the bucket's objects, the data disk and the encryption password outlast a destroy. Apply with false before you mean to lose them."
  type        = bool
  default     = true
  nullable    = false
}

variable "existing_service_account_id" {
  description = "A service account for the nodes. It is given the bucket and the secrets, but no role on the project. If null, one is made."
  type        = string
  default     = null
}
