#!/bin/sh
# Makes apt take HTCondor from the repository beside this script, at the newest release that `wanted` matches.
set -eu
here=$(dirname "$0")
export DEBIAN_FRONTEND=noninteractive

# HTCondor's server redirects to HTTPS.
apt-get update --quiet
apt-get install --yes --quiet --no-install-recommends ca-certificates
install -D -m 644 "$here/htcondor.asc" /etc/apt/keyrings/htcondor.asc
install -D -m 644 "$here/htcondor.list" /etc/apt/sources.list.d/htcondor.list
apt-get update --quiet

# Debian has a build of its own, whose version may be the higher.
only_theirs="-o Dir::Etc::SourceList=/etc/apt/sources.list.d/htcondor.list -o Dir::Etc::SourceParts=-"
offered=$(apt-cache $only_theirs -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= madison condor |
    awk '/Packages$/ { print $3 }')
chosen=$(echo "$offered" | grep -E -m 1 -f "$here/wanted") || {
    echo "The repository has no such release of condor. It has:" ${offered:-none}
    exit 1
}
printf 'Package: *condor*\nPin: version %s\nPin-Priority: 1001\n' "$chosen" >/etc/apt/preferences.d/htcondor
