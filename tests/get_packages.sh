#!/bin/sh
# Installs the system's packages that the tests need, and those named as arguments.
# Where it can't, the tests that need one are skipped, and each says why.
set -eu
packages="git gcc libc6-dev mmdebstrap debian-archive-keyring gpg gpg-agent dpkg-dev
    openssh-server openssh-client sudo openssl libvirt-clients $*"
command -v chromium >/dev/null || command -v google-chrome >/dev/null || packages="$packages chromium"
python3 -c 'import ensurepip' 2>/dev/null || packages="$packages python3-venv"

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. The tests need what Debian calls:" $packages >&2
    exit 0
fi
missing=
for package in $packages; do
    # A package that was removed but not purged still has a status.
    [ "$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
    as_root=sudo
    if ! sudo true; then
        echo "Some tests will be skipped. As root, run: apt-get install$missing" >&2
        exit 0
    fi
fi
echo "Installing for the tests:$missing"
$as_root apt-get update --quiet=2 || true # one stale source needn't stop the install
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet=2 --no-install-recommends $missing >/dev/null
