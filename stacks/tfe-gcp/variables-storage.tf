variable "database_name" {
  description = "The PostgreSQL database's name."
  type        = string
  default     = "tfe"
  nullable    = false
}

variable "database_user" {
  description = "The PostgreSQL user. Its password is generated."
  type        = string
  default     = "tfe_user"
  nullable    = false
}

variable "database_machine_type" {
  description = "The Cloud SQL tier."
  type        = string
  default     = "db-custom-4-16384"
  nullable    = false
}

variable "database_availability_type" {
  description = "`REGIONAL` keeps a standby in a second zone; `ZONAL` does not."
  type        = string
  default     = "ZONAL"
  nullable    = false

  validation {
    condition     = contains(["ZONAL", "REGIONAL"], var.database_availability_type)
    error_message = "database_availability_type must be ZONAL or REGIONAL."
  }
}

variable "database_backup_start_time" {
  description = "When the daily backup starts, in UTC."
  type        = string
  default     = "00:00"
  nullable    = false

  validation {
    condition     = can(regex("^([01][0-9]|2[0-3]):[0-5][0-9]$", var.database_backup_start_time))
    error_message = "database_backup_start_time must be a time such as 03:30."
  }
}

variable "postgres_version" {
  description = "Cloud SQL's name for the PostgreSQL version."
  type        = string
  default     = "POSTGRES_12"
  nullable    = false

  validation {
    condition     = startswith(var.postgres_version, "POSTGRES_")
    error_message = "postgres_version must be a name such as POSTGRES_16."
  }
}

variable "postgres_disk_size" {
  description = "The database's disk, in GB. It grows only when you raise this, and cannot shrink."
  type        = number
  default     = 50
  nullable    = false

  validation {
    condition     = var.postgres_disk_size >= 10 && floor(var.postgres_disk_size) == var.postgres_disk_size
    error_message = "postgres_disk_size must be a whole number of at least 10."
  }
}

variable "redis_version" {
  description = "Memorystore's name for the Redis version."
  type        = string
  default     = "REDIS_7_0"
  nullable    = false
}

variable "redis_memory_size" {
  description = "Redis's memory, in GiB."
  type        = number
  default     = 6
  nullable    = false

  validation {
    condition     = var.redis_memory_size >= 1 && var.redis_memory_size <= 300 && floor(var.redis_memory_size) == var.redis_memory_size
    error_message = "redis_memory_size must be a whole number from 1 to 300."
  }
}

variable "redis_auth_enabled" {
  description = "Whether Redis asks for a password."
  type        = bool
  default     = true
  nullable    = false
}

variable "redis_use_tls" {
  description = "Whether connections to Redis are encrypted."
  type        = bool
  default     = false
  nullable    = false
}

variable "disk_path" {
  description = "Where the data disk is mounted in `disk` mode. If null, `/opt/terraform-enterprise`."
  type        = string
  default     = null

  validation {
    condition     = var.disk_path == null || can(regex("^(/[-\\w.]+)+/?$", var.disk_path))
    error_message = "disk_path must be an absolute path of letters, digits, dots, dashes and underscores."
  }
}

variable "vm_mounted_disk_size" {
  description = "The size of a new data disk in `disk` mode, in GB."
  type        = number
  default     = 40
  nullable    = false

  validation {
    condition     = var.vm_mounted_disk_size >= 40 && floor(var.vm_mounted_disk_size) == var.vm_mounted_disk_size
    error_message = "vm_mounted_disk_size must be a whole number of at least 40."
  }
}
