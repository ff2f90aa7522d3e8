mock_provider "helm" {}

variables {
  host                   = "https://cluster.example.com"
  token                  = "token"
  cluster_ca_certificate = ""
}

run "inputs_reach_the_keys_that_the_chart_reads" {
  command = plan

  variables {
    crd_cleanup        = "false"
    gameserver_minPort = "7100"
    image_pull_secret  = "registry"
    repository         = "https://charts.example.com"
  }

  assert {
    condition     = yamldecode(helm_release.agones.values[0]).agones.crds == { cleanupOnDelete = false }
    error_message = "crd_cleanup has no effect."
  }

  assert {
    condition     = yamldecode(helm_release.agones.values[0]).gameservers == { minPort = 7100, maxPort = 8000, namespaces = ["default"] }
    error_message = "The game servers' settings are wrong."
  }

  assert {
    condition     = yamldecode(helm_release.agones.values[0]).agones.image.extensions.pullSecret == "registry"
    error_message = "The extensions could not pull their image."
  }

  assert {
    condition     = helm_release.agones.repository == "https://charts.example.com"
    error_message = "The repository is fixed."
  }
}

run "a_file_that_turns_the_clean_up_off_is_obeyed" {
  command = plan

  variables {
    values_file = "tests/values.yaml"
  }

  assert {
    condition     = !yamldecode(helm_release.agones.values[0]).agones.crds.cleanupOnDelete && !can(yamldecode(helm_release.agones.values[1]).agones.crds)
    error_message = "The default of crd_cleanup overrules the file."
  }
}

run "all_three_set_inputs_are_passed" {
  command = plan

  variables {
    set_values           = [{ name = "a", value = "1", type = "string" }]
    set_list_values      = [{ name = "b", value = ["x", "y"] }]
    set_sensitive_values = [{ name = "c", value = "one\\,two", type = "" }]
  }

  assert {
    condition     = one(helm_release.agones.set).type == "string" && one(helm_release.agones.set_list).value[1] == "y" && one(helm_release.agones.set_sensitive).value == "one\\,two"
    error_message = "A set_* input was lost."
  }
}

run "what_cannot_work_is_refused" {
  command = plan

  variables {
    cluster_ca_certificate = "LS0tLS1CRUdJTg=="
    feature_gates          = "One=true,Two=false"
    gameserver_maxPort     = 6999
    load_balancer_ip       = "10.0.0"
    set_sensitive_values   = [{ name = "c", value = "one,two", type = "string" }]
    values_file            = "missing.yaml"
  }

  expect_failures = [
    var.cluster_ca_certificate,
    var.feature_gates,
    var.gameserver_maxPort,
    var.load_balancer_ip,
    var.set_sensitive_values,
    var.values_file,
  ]
}
