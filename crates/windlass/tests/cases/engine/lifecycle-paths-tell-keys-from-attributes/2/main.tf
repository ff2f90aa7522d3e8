locals {
  v = "2"
}

resource "null_resource" "map" {
  triggers = { k = local.v }
}

resource "terraform_data" "object" {
  input = { k = local.v, l = [[local.v]] }
}

resource "terraform_data" "map_by_dot" {
  lifecycle {
    replace_triggered_by = [null_resource.map.triggers.k]
  }
}

resource "terraform_data" "map_by_key" {
  lifecycle {
    replace_triggered_by = [null_resource.map.triggers["k"]]
  }
}

resource "terraform_data" "object_by_key" {
  lifecycle {
    replace_triggered_by = [terraform_data.object.input["k"]]
  }
}

resource "terraform_data" "two_indexes" {
  lifecycle {
    replace_triggered_by = [terraform_data.object.input.l[0][0]]
  }
}

resource "null_resource" "ignores_by_dot" {
  triggers = { k = local.v }
  lifecycle {
    ignore_changes = [triggers.k]
  }
}

resource "terraform_data" "ignores_by_key" {
  input = { x = { y = local.v } }
  lifecycle {
    ignore_changes = [input["x"].y]
  }
}
