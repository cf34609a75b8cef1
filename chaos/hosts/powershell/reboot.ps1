# The delay lets the answer get out first.
param($Given)
$null = Get-Output 'shutdown.exe' '/r /f /t 5'
