# Installs and starts Terraform Enterprise. It runs as root at every boot.
# startup.tf puts the first line and the inputs, each one quoted, above this.
# shellcheck shell=bash
set -euo pipefail
export PATH="$PATH:/snap/bin" DEBIAN_FRONTEND=noninteractive HOME=/root

readonly home=/etc/tfe
readonly authorities="$home/tls/authorities.pem"
declare -A secret

# New permissions take a while to arrive, and the package manager may be busy at boot.
retry() {
  for _ in {1..30}; do
    "$@" && return
    sleep 10
  done
  return 1
}

download() {
  retry curl --fail --silent --show-error --location --create-dirs --output "$2" --url "$1"
}

read_secret() {
  local where=(latest "--secret=$1")
  if [[ $1 == projects/* ]]; then where=("$1/versions/latest"); fi
  retry gcloud secrets versions access "${where[@]}"
}

# Writes standard input to a path, with a mode.
save() {
  mkdir -p "$(dirname "$1")"
  install -m "$2" /dev/null "$1"
  cat >"$1"
}

save_secret() {
  read_secret "$1" | base64 --decode --ignore-garbage | save "$2" "$3"
}

read_settings() {
  local lines name value
  lines=$(read_secret "$settings_secret")
  while read -r name value; do
    secret[$name]=$(base64 --decode <<<"$value")
  done <<<"$lines"
}

use_proxy() {
  export http_proxy="$proxy_url" https_proxy="$proxy_url" no_proxy="$direct_hosts"
  printf 'HTTP_PROXY=%s\nHTTPS_PROXY=%s\nNO_PROXY=%s\n' "$proxy_url" "$proxy_url" "$direct_hosts" | save "$home/proxy.env" 600
  printf '[Service]\nEnvironmentFile=%s\n' "$home/proxy.env" | save "/etc/systemd/system/$engine.service.d/tfe-proxy.conf" 644
  systemctl daemon-reload
  if systemctl is-active --quiet "$engine"; then systemctl restart "$engine"; fi
}

trust_authorities() {
  save "$authorities" 644 </dev/null
  if [[ -z $authorities_secret ]]; then return; fi
  save_secret "$authorities_secret" "$authorities" 644
  if [[ $distribution == rhel ]]; then
    save /etc/pki/ca-trust/source/anchors/tfe.crt 644 <"$authorities"
    update-ca-trust
  else
    save /usr/local/share/ca-certificates/tfe.crt 644 <"$authorities"
    update-ca-certificates
  fi
}

place_certificate() {
  if [[ -n $certificate_secret ]]; then
    save_secret "$certificate_secret" "$certificate_path" 644
    save_secret "$key_secret" "$key_path" 600
  elif [[ ! -s $certificate_path ]]; then
    # An HTTPS load balancer does not check its backends' certificates.
    mkdir -p "$(dirname "$certificate_path")" "$(dirname "$key_path")"
    openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -subj "/CN=${fqdn:0:64}" \
      -addext "subjectAltName=DNS:$fqdn" -keyout "$key_path" -out "$certificate_path"
  fi
  # With hairpin addressing, the application meets this certificate itself.
  printf '\n%s\n' "$(<"$certificate_path")" "${secret[redis_authorities]}" >>"$authorities"
}

mount_data() {
  local status=0
  retry test -b "$data_device"
  blkid --probe "$data_device" || status=$?
  # Only 2 says that the disk is blank. No other failure may lead to formatting it.
  if ((status == 2)); then mkfs.ext4 -m 0 "$data_device"; fi
  mkdir -p "$data_path"
  grep -qF "$data_device " /etc/fstab || echo "$data_device $data_path ext4 discard,defaults 0 2" >>/etc/fstab
  mountpoint -q "$data_path" || mount "$data_path"
}

install_monitoring() {
  if systemctl cat google-cloud-ops-agent >/dev/null 2>&1; then return; fi
  download https://dl.google.com/cloudagents/add-google-cloud-ops-agent-repo.sh "$home/ops-agent.sh"
  retry bash "$home/ops-agent.sh" --also-install
}

install_engine() {
  if command -v "$engine" >/dev/null; then return; fi
  if [[ $engine == podman ]]; then
    retry dnf install --assumeyes podman
  elif [[ $distribution == rhel ]]; then
    download https://download.docker.com/linux/rhel/docker-ce.repo /etc/yum.repos.d/docker-ce.repo
    retry dnf install --assumeyes docker-ce
  else
    retry apt-get update
    retry apt-get install --assume-yes docker.io
  fi
}

# Signs in to Google's registries as the node's service account.
pull() {
  local host=${1%%/*}
  if [[ $host =~ (^|\.)(gcr\.io|pkg\.dev)$ && $host != "${signed_in:-}" ]]; then
    gcloud auth print-access-token | "$engine" login --username=oauth2accesstoken --password-stdin -- "$host"
  fi
  "$engine" image inspect -- "$1" >/dev/null 2>&1 || retry "$engine" pull -- "$1"
}

pull_run_images() {
  local name
  for name in "$run_image" "$worker_image"; do
    if [[ -n $name ]]; then pull "$name"; fi
  done
}

start_replicated() {
  if [[ -e $home/installed ]]; then return; fi
  local folder=/etc/replicated bundle
  local flags=("private-address=$address" "public-address=$address" bypass-firewalld-warning)

  # Only the PEM blocks are kept, so line ends are all that JSON needs escaped.
  bundle=$(tr -d '\r' <"$authorities" | awk '/^-----BEGIN CERT/, /^-----END CERT/ { printf "%s\\n", $0 }')
  # Replicated reads these as a user that does not exist yet.
  printf '%s,"ca_certs":{"value":"%s"}}\n' "${secret[settings]%\}}" "$bundle" | save /etc/ptfe-settings.json 644
  save /etc/replicated.conf 644 <<<"${secret[replicated_conf]}"
  if [[ -n $license_secret ]]; then save_secret "$license_secret" "$license_path" 644; fi

  if [[ -z $airgap_path ]]; then
    download https://install.terraform.io/ptfe/stable "$folder/install.sh"
  else
    flags+=(airgap)
  fi
  if [[ -n ${secret[airgap_url]} ]]; then
    install_engine
    download "${secret[airgap_url]}" "$airgap_path"
    download https://install.terraform.io/airgap/latest.tar.gz "$folder/installer.tar.gz"
    tar --extract --directory "$folder" --file "$folder/installer.tar.gz"
  fi
  if [[ -n $proxy_url ]]; then
    flags+=("http-proxy=$proxy_url" "additional-no-proxy=$direct_hosts")
  else
    flags+=(no-proxy)
  fi
  if [[ $active_active == true ]]; then flags+=(disable-replicated-ui); fi

  (cd "$folder" && bash ./install.sh "${flags[@]}")
  chown replicated /etc/ptfe-settings.json /etc/replicated.conf
  chmod 600 /etc/ptfe-settings.json /etc/replicated.conf
  pull_run_images
  touch "$home/installed"
}

start_container() {
  local socket=/run/docker.sock unit=docker.service ports port
  local options=(
    --rm --name=terraform-enterprise --read-only --cap-add=IPC_LOCK "--env-file=$home/settings.env"
    --tmpfs=/tmp:mode=01777 --tmpfs=/run:exec --tmpfs=/var/log/terraform-enterprise
    "--volume=$home/tls:/etc/ssl/private/terraform-enterprise"
    --volume=terraform-enterprise-cache:/var/cache/tfe-task-worker/terraform
    --env=TFE_TLS_CA_BUNDLE_FILE=/etc/ssl/private/terraform-enterprise/authorities.pem
  )
  if [[ $engine == podman ]]; then
    socket=/run/podman/podman.sock unit=podman.socket
    options+=(--security-opt=label=type:spc_t)
  fi
  options+=("--volume=$socket:/run/docker.sock")
  read -ra ports <<<"$published_ports"
  for port in "${ports[@]}"; do options+=("--publish=$port"); done
  if [[ -n $data_device ]]; then options+=("--volume=$data_path:/var/lib/terraform-enterprise"); fi
  if [[ $active_active == true ]]; then options+=("--env=TFE_VAULT_CLUSTER_ADDRESS=https://$address:8201"); fi
  if [[ $hairpin == true ]]; then
    options+=("--add-host=$fqdn:$address" "--env=TFE_RUN_PIPELINE_DOCKER_EXTRA_HOSTS=$fqdn:$address")
  fi

  save "$home/settings.env" 600 <<<"${secret[settings]}"
  # The container's user must read these. On the node, the folder above them admits only root.
  save "$home/tls/certificate.pem" 644 <<<"$(<"$certificate_path")"
  save "$home/tls/key.pem" 644 <<<"$(<"$key_path")"

  install_engine
  systemctl enable --now "$unit"
  if [[ -n ${secret[registry_password]} ]]; then
    signed_in=${secret[registry]}
    retry sign_in
  fi
  pull "$image"
  pull_run_images

  printf '%q ' exec "$engine" run "${options[@]}" -- "$image" | save "$home/run.sh" 700
  # Not enabled: this script starts it at each boot, once the disk and the settings are in place.
  save /etc/systemd/system/terraform-enterprise.service 644 <<UNIT
[Unit]
Description=Terraform Enterprise
After=$unit

[Service]
ExecStartPre=-/usr/bin/env $engine rm --force terraform-enterprise
ExecStart=/bin/bash $home/run.sh
ExecStop=/usr/bin/env $engine stop --time 60 terraform-enterprise
Restart=always
RestartSec=10
UNIT
  systemctl daemon-reload
  systemctl restart terraform-enterprise
}

sign_in() {
  "$engine" login "--username=${secret[registry_username]}" --password-stdin -- "${secret[registry]}" <<<"${secret[registry_password]}"
}

# Replicated's user must pass through to the certificate. The key guards itself there.
if [[ $replicated == true ]]; then install -d -m 755 "$home"; else install -d -m 700 "$home"; fi
address=$(hostname -I | awk '{ print $1 }')
if [[ -n $proxy_url ]]; then use_proxy; fi
read_settings
trust_authorities
place_certificate
if [[ -n $data_device ]]; then mount_data; fi
if [[ $monitoring == true ]]; then install_monitoring; fi
if [[ $replicated == true ]]; then start_replicated; else start_container; fi
