#!/bin/sh
# Adds to one of HTCondor's own images what the faults need. Arguments: more packages.
set -eu
if command -v dnf >/dev/null; then
    dnf install --assumeyes --setopt=install_weak_deps=False --setopt=timeout=20 --setopt=retries=2 \
        findutils nftables iproute iproute-tc "$@"
    dnf clean all
else
    export DEBIAN_FRONTEND=noninteractive
    apt-get update --quiet
    apt-get install --yes --quiet --no-install-recommends nftables iproute2 "$@"
    rm -rf /var/lib/apt/lists/*
fi
