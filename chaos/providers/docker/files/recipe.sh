#!/bin/sh
# Turns a minimal Debian into a pool node. Arguments: more packages, by name or as paths of .deb files.
set -eu
here=$(dirname "$0")
export DEBIAN_FRONTEND=noninteractive

printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
printf 'path-exclude=/usr/share/%s/*\n' doc man info locale >/etc/dpkg/dpkg.cfg.d/no-documents
echo force-unsafe-io >>/etc/dpkg/dpkg.cfg.d/no-documents

install_packages() { apt-get install --yes --quiet --no-install-recommends "$@"; }
apt-get update --quiet
install_packages passwd
# A spool must keep its owner when a node moves from one image to another.
groupadd --system --gid 964 condor
useradd --system --uid 964 --gid condor --home-dir /var/lib/condor --shell /usr/sbin/nologin condor
install_packages condor python3 procps nftables iproute2 mount fuse3 "$@"
apt-get clean

# Packages generate keys as they install. Every pool makes its own.
rm -rf /var/lib/apt/lists/* /etc/condor/passwords.d/* /etc/condor/tokens.d/* /etc/ssh/ssh_host_*
