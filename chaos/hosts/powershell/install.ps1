# Installs HTCondor as an execute node. An installation that is there is never replaced.
param($Given)
if (Test-Path -LiteralPath 'Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Condor') { throw 'HTCondor is installed already' }
if ($Given.sha256 -and (Get-FileHash -LiteralPath $Given.msi -Algorithm SHA256).Hash -ne $Given.sha256) {
    throw "$($Given.msi) doesn't have the SHA-256 $($Given.sha256)"
}
if (-not (Test-Path -LiteralPath $Given.msi)) { throw "$($Given.msi): no such file" }
$before = @{ folder = "$($Given.folder)"; existed = Test-Path -LiteralPath $Given.folder; entries = @() }
if ($before.existed) { $before.entries = @(Get-Entries $Given.folder | ForEach-Object { "$($_.Name)" }) }
Write-Text "$(Get-PrivateFolder '_installer')\before.json" (ConvertTo-Json -InputObject $before)
Write-Text "$StateRoot\_installer\ours" $Given.msi
Invoke-Installer "/i `"$($Given.msi)`" $($Given.properties)" $Given.seconds
