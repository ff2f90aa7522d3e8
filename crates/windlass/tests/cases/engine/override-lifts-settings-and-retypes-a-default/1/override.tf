terraform {
  required_version = ">= 1.5"
}

variable "a" {
  type = list(string)
}

variable "o" {
  type = map(string)
}
