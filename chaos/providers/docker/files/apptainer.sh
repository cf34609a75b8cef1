#!/bin/sh
# Adds Apptainer: the archive beside this script if there is one, or else the image's own or the system's package.
set -eu
archive=$(dirname "$0")/apptainer.tar
if [ -e "$archive" ]; then
    tar --extract --no-same-owner --file "$archive" --directory /
    ln -s /opt/apptainer/bin/apptainer /usr/local/bin/apptainer
elif command -v apptainer >/dev/null; then
    :
elif command -v apt-get >/dev/null; then
    apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends apptainer
    apt-get clean
    rm -rf /var/lib/apt/lists/*
else
    dnf install --assumeyes --setopt=install_weak_deps=False apptainer
    dnf clean all
fi
ln -s "$(command -v apptainer)" /usr/local/bin/chaos-apptainer
