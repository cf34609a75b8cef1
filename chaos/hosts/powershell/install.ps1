# Installs HTCondor as an execute node. An installation that is there is never replaced.
param($Given)
if (Test-Path -LiteralPath 'Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Condor') { throw 'HTCondor is installed already' }
if ($Given.sha256 -and (Get-FileHash -LiteralPath $Given.msi -Algorithm SHA256).Hash -ne $Given.sha256) {
    throw "$($Given.msi) doesn't have the SHA-256 $($Given.sha256)"
}
if (-not (Test-Path -LiteralPath $Given.msi)) { throw "$($Given.msi): no such file" }
Write-Text "$(Get-PrivateFolder '_installer')\ours" $Given.msi
Invoke-Installer "/i `"$($Given.msi)`" $($Given.properties)" $Given.seconds
