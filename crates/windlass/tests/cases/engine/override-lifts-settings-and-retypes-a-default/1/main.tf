terraform {
  required_version = "1.5.7"
}

variable "a" {
  type    = set(string)
  default = ["b", "a", "a"]
}

variable "o" {
  type    = object({ x = optional(string, "d") })
  default = {}
}

output "all" {
  value = [var.a, var.o]
}
