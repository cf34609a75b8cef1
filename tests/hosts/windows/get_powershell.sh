#!/bin/sh
# Puts PowerShell in .tools/powershell for the Windows tests. Without micromamba they are skipped, which is no error.
set -eu
prefix="$(cd "$(dirname "$0")/../../.." && pwd)/.tools/powershell"

if command -v pwsh >/dev/null || [ -x "$prefix/bin/pwsh" ]; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "The Windows tests will be skipped: they need pwsh on PATH, or micromamba to fetch it." >&2
    exit 0
fi
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge powershell
