mock_provider "helm" {}

variables {
  account_id       = "account"
  delegate_name    = "builder"
  delegate_token   = "token"
  manager_endpoint = "https://harness.example.com"
}

run "defaults_keep_the_charts_image" {
  command = plan

  assert {
    condition     = !contains(keys(yamldecode(helm_release.delegate.values[0])), "delegateDockerImage")
    error_message = "An empty delegate_image reached the chart."
  }

  assert {
    condition     = [for item in helm_release.delegate.set_sensitive : item.name] == ["delegateToken"]
    error_message = "Only the token should be set."
  }
}

run "values_are_merged_last" {
  command = plan

  variables {
    replicas = 2
    values   = "replicas: 3\nupgrader: {schedule: '@daily'}\n"
  }

  assert {
    condition     = helm_release.delegate.values[1] == var.values
    error_message = "The user's values do not come last."
  }

  assert {
    condition     = yamldecode(output.values).replicas == 3 && yamldecode(output.values).upgrader == { enabled = true, schedule = "@daily" }
    error_message = "The output is not the deep merge."
  }
}

run "secrets_are_escaped_and_kept_out_of_the_output" {
  command = plan

  variables {
    delegate_token = "{a,b\\c}"
    proxy_host     = "proxy.example.com"
    proxy_user     = "bWU="
    proxy_password = "aHVudGVyMg=="
    values         = "proxyPassword: b3RoZXI="
  }

  assert {
    condition     = one([for item in helm_release.delegate.set_sensitive : item.value if item.name == "delegateToken"]) == "\\{a\\,b\\\\c}"
    error_message = "Helm would split the token."
  }

  assert {
    condition     = length(setintersection(keys(yamldecode(output.values)), ["delegateToken", "proxyUser", "proxyPassword"])) == 0
    error_message = "The output holds a secret."
  }
}

run "an_existing_secret_replaces_the_token" {
  command = plan

  variables {
    delegate_token = ""
    values         = "existingDelegateToken: mine"
  }

  assert {
    condition     = length(helm_release.delegate.set_sensitive) == 0
    error_message = "An empty token was set."
  }
}

run "what_cannot_work_is_refused" {
  command = plan

  variables {
    delegate_name  = "Not_A_Name"
    delegate_token = ""
    deploy_mode    = "ECS"
    proxy_password = "plain text!"
    proxy_port     = "70000"
    replicas       = 1.5
  }

  expect_failures = [var.delegate_name, var.delegate_token, var.deploy_mode, var.proxy_password, var.proxy_port, var.replicas]
}
