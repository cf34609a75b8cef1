# Removes HTCondor if install put it there, and otherwise does nothing.
param($Given)
$msi = Read-Text "$StateRoot\_installer\ours"
if ($msi -and (Test-Path -LiteralPath 'Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Condor')) {
    Invoke-Installer "/x `"$msi`"" $Given.seconds
}
# The installer keeps the configuration and the spool on purpose.
$saved = Read-Text "$StateRoot\_installer\before.json"
$before = if ($msi -and $saved) { ConvertFrom-Json -InputObject $saved }
if ($before -and (Test-Path -LiteralPath $before.folder)) {
    Get-Entries $before.folder | Where-Object { $_.Name -notin $before.entries } | ForEach-Object { Remove-Tree $_.FullName }
    if (-not $before.existed) { Remove-Tree $before.folder }
}
Remove-Tree "$StateRoot\_installer"
