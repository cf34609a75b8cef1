# The delay lets the answer get out first.
param($Given)
$null = Get-Output 'shutdown.exe' '/s /f /t 5'
