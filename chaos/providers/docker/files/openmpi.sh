#!/bin/sh
# Adds Debian's Open MPI, up to version 5, and `openmpiscript` from HTCondor's package. Argument: the folder for that script.
set -eu
export DEBIAN_FRONTEND=noninteractive
command -v apt-get >/dev/null || { echo "it isn't a Debian or an Ubuntu"; exit 1; }
apt-get update --quiet
packages=openmpi-bin
# 6.0.0rc2 starts no rank on the machine of mpirun once a second launcher runs there, as it does under HTCondor.
if apt-cache policy openmpi-bin | grep -q 'Candidate: 6\.'; then
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    echo "deb $mirror trixie main" >/etc/apt/sources.list.d/openmpi.list
    apt-get update --quiet
    packages="openmpi-bin/trixie libopenmpi40/trixie openmpi-common/trixie"
fi
apt-get install --yes --quiet --no-install-recommends $packages
rm -f /etc/apt/sources.list.d/openmpi.list

# The script is among the documents, which the image leaves out. Debian has those in a package of their own.
unpacked=$(mktemp -d)
cd "$unpacked"
for package in condor-doc condor; do
    apt-get download --quiet "$package" && dpkg-deb --extract "$package"_*.deb . || continue
    script=$(find . -name openmpiscript | head -n 1)
    [ -z "$script" ] || break
done
[ -n "${script:-}" ] || { echo "HTCondor's packages have no openmpiscript"; exit 1; }
install -D -m 755 "$script" "$1/openmpiscript"
cd /
apt-get clean
rm -rf "$unpacked" /var/lib/apt/lists/*
