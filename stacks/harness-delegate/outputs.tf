locals {
  overrides = try(merge({}, yamldecode(var.values)), {})

  # The inputs are two levels deep, so this is the whole of Helm's deep merge.
  merged = merge(local.inputs, {
    for key, value in local.overrides : key => try(merge(local.inputs[key], { for name in keys(value) : name => value[name] }), value)
  })
}

output "values" {
  description = "The values that the chart gets, as YAML, without the token and the proxy's credentials."
  value       = yamlencode({ for key, value in local.merged : key => value if !contains(keys(local.secrets), key) })
}
