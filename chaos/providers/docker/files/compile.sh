#!/bin/sh
# Compiles each C file beside it into a library that a node's processes can preload.
set -eu
cd "$(dirname "$0")"
export DEBIAN_FRONTEND=noninteractive
apt-get update --quiet
apt-get install --yes --quiet --no-install-recommends gcc libc6-dev
for source in *.c; do
    # -nostdlib leaves the symbols unversioned, so the library also loads under an older glibc.
    gcc -O2 -Wall -shared -fPIC -nostdlib -fno-stack-protector -U_FORTIFY_SOURCE \
        -Wl,--no-as-needed,-Bsymbolic -l:libdl.so.2 -o "/tmp/${source%.c}.so" "$source"
done
