# Removes HTCondor if install put it there, and otherwise does nothing.
param($Given)
$msi = Read-Text "$StateRoot\_installer\ours"
if ($msi -and (Test-Path -LiteralPath 'Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Condor')) {
    Invoke-Installer "/x `"$msi`"" $Given.seconds
}
Remove-Tree "$StateRoot\_installer"
