variable "vm_machine_type" {
  description = "The nodes' machine type."
  type        = string
  default     = "n1-standard-4"
  nullable    = false
}

variable "vm_disk_source_image" {
  description = "The nodes' image. It needs `gcloud`, `curl` and `openssl`."
  type        = string
  default     = "projects/ubuntu-os-cloud/global/images/family/ubuntu-2004-lts"
  nullable    = false
}

variable "vm_disk_size" {
  description = "The boot disk, in GB."
  type        = number
  default     = 50
  nullable    = false

  validation {
    condition     = var.vm_disk_size >= 50 && floor(var.vm_disk_size) == var.vm_disk_size
    error_message = "vm_disk_size must be a whole number of at least 50."
  }
}

variable "vm_disk_type" {
  description = "The boot disk's type."
  type        = string
  default     = "pd-ssd"
  nullable    = false
}

variable "vm_metadata" {
  description = "More instance metadata."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = !contains(keys(var.vm_metadata), "startup-script")
    error_message = "vm_metadata must not set startup-script, which installs the application."
  }
}

variable "enable_monitoring" {
  description = "Whether nodes run the Ops Agent, which sends their metrics and logs to Google Cloud."
  type        = bool
  default     = false
  nullable    = false
}

variable "vm_mig_check_interval_sec" {
  description = "Seconds between the checks that decide whether to replace a node."
  type        = number
  default     = 60
  nullable    = false

  validation {
    condition     = var.vm_mig_check_interval_sec >= 1 && var.vm_mig_check_interval_sec <= 300 && floor(var.vm_mig_check_interval_sec) == var.vm_mig_check_interval_sec
    error_message = "vm_mig_check_interval_sec must be a whole number from 1 to 300."
  }
}

variable "vm_mig_timeout_sec" {
  description = "Seconds that such a check waits for an answer."
  type        = number
  default     = 10
  nullable    = false

  validation {
    condition     = var.vm_mig_timeout_sec >= 1 && var.vm_mig_timeout_sec <= 300 && floor(var.vm_mig_timeout_sec) == var.vm_mig_timeout_sec
    error_message = "vm_mig_timeout_sec must be a whole number from 1 to 300."
  }

  validation {
    condition     = var.vm_mig_timeout_sec <= var.vm_mig_check_interval_sec
    error_message = "vm_mig_timeout_sec must not be above vm_mig_check_interval_sec."
  }
}

variable "vm_mig_healthy_threshold" {
  description = "Passes in a row that make a node healthy."
  type        = number
  default     = 2
  nullable    = false

  validation {
    condition     = var.vm_mig_healthy_threshold >= 1 && var.vm_mig_healthy_threshold <= 10 && floor(var.vm_mig_healthy_threshold) == var.vm_mig_healthy_threshold
    error_message = "vm_mig_healthy_threshold must be a whole number from 1 to 10."
  }
}

variable "vm_mig_unhealthy_threshold" {
  description = "Failures in a row after which a node is replaced."
  type        = number
  default     = 6
  nullable    = false

  validation {
    condition     = var.vm_mig_unhealthy_threshold >= 1 && var.vm_mig_unhealthy_threshold <= 10 && floor(var.vm_mig_unhealthy_threshold) == var.vm_mig_unhealthy_threshold
    error_message = "vm_mig_unhealthy_threshold must be a whole number from 1 to 10."
  }
}

variable "vm_mig_initial_delay_sec" {
  description = "Seconds that a new node has to start before failures count."
  type        = number
  default     = 600
  nullable    = false

  validation {
    condition     = var.vm_mig_initial_delay_sec >= 1 && var.vm_mig_initial_delay_sec <= 3600 && floor(var.vm_mig_initial_delay_sec) == var.vm_mig_initial_delay_sec
    error_message = "vm_mig_initial_delay_sec must be a whole number from 1 to 3600."
  }
}
