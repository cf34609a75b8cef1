#!/bin/sh
# Runs the acceptance in WSL 2, as root, with the Windows around it as the execute node.
set -eu
checkout=$PWD
route=$(ip -4 route show default)
windows=$(echo "$route" | awk '{ print $3 }')
here=$(ip -4 -brief address show dev "$(echo "$route" | awk '{ print $5 }')" | awk '{ sub("/.*", "", $3); print $3 }')

# Windows' drives have no Unix permissions, and are slow.
cp -r "$checkout" "$HOME/harness"
cd "$HOME/harness"
mkdir -p runs
trap 'cp -r runs "$checkout"' EXIT

if ! docker info >/dev/null 2>&1; then
    dockerd >runs/dockerd.log 2>&1 &
    timeout 120 sh -c 'until docker info >/dev/null 2>&1; do sleep 1; done'
fi

cat >runs/hosted.toml <<POOL
[join]
address = "$here"

[[hosts]]
name = "runner"
address = "$windows"
os = "windows"
transport = "winrm"
user = "$CHAOS_WINDOWS_USER"
password = { env = "CHAOS_WINDOWS_PASSWORD" }
msi_on_host = '$CHAOS_WINDOWS_MSI'
config = "NETWORK_INTERFACE = $windows"

[allow]
hosts = ["runner"]
faults = ["all"]
POOL

make test-windows POOL=runs/hosted.toml ARGS='--no-reboot --yes'
