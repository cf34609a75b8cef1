#!/bin/sh
# Plays cmd.exe for job.bat, and the Windows starter's loading of a profile. One that is there is used again.
set -eu
export USERPROFILE=/standin/C/Users/Default
if grep -qix 'LoadProfile = true' "$_CONDOR_JOB_AD"; then
    account=$(id -un)
    if [ ! -e "/standin/registered/$account" ]; then
        # A folder that no key points to has its name taken, and Windows finds another.
        for name in "$account" "$account.STANDIN" $(seq -f "$account.STANDIN.%03g" 0 99); do
            [ -e "/standin/C/Users/$name" ] || break
        done
        echo "$name" >"/standin/registered/$account"
    fi
    USERPROFILE=/standin/C/Users/$(cat "/standin/registered/$account")
    mkdir -p "$USERPROFILE"
    touch "$USERPROFILE/NTUSER.DAT" "/standin/loaded/$account"
fi
batch=$1
folder=$(printf %s "$2" | sed 's|^C:|/standin/C|; s|\\|/|g')
shift 2
script=$(sed -n 's/.*powershell\.exe".* -File "%~dp0\(.*\)" %\*\r$/\1/p' "$batch")
export HOME="$PWD" POWERSHELL_TELEMETRY_OPTOUT=1 DOTNET_EnableDiagnostics=0 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export DOTNET_EnableWriteXorExecute=0 DOTNET_TieredPGO=0
exec /standin/pwsh -NoProfile -NonInteractive -File "$(dirname "$batch")/$script" "$folder" "$@"
