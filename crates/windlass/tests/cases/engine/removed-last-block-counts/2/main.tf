removed {
  from = module.m
  lifecycle {
    destroy = true
  }
}

removed {
  from = module.m.terraform_data.a
  lifecycle {
    destroy = false
  }
}

removed {
  from = module.n.terraform_data.a
  lifecycle {
    destroy = false
  }
}

removed {
  from = module.n
  lifecycle {
    destroy = true
  }
}
