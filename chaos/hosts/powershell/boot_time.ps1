# Seconds since 1970.
param($Given)
$booted = (Get-CimInstance -ClassName Win32_OperatingSystem).LastBootUpTime
if (-not $booted) { throw 'Win32_OperatingSystem has no LastBootUpTime' }
([DateTimeOffset]$booted).ToUnixTimeMilliseconds() / 1000
