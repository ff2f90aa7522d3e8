namespace             = "demo"
fqdn                  = "tfe.example.test."
distribution          = "ubuntu"
node_count            = 2
operational_mode      = "active-active"
dns_create_record     = false
ssl_certificate_name  = "certificate"
tfe_license_secret_id = "license"
