# Gives a throwaway runner a login for WinRM and HTCondor's installer, and tells the later steps of both.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

$password = "Aa1-$([Guid]::NewGuid().ToString('N'))"
Write-Output "::add-mask::$password"
$null = New-LocalUser -Name chaos -Password (ConvertTo-SecureString $password -AsPlainText -Force) -PasswordNeverExpires
Add-LocalGroupMember -SID S-1-5-32-544 -Member chaos
Enable-PSRemoting -Force -SkipNetworkProfileCheck
Set-ItemProperty HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System -Name LocalAccountTokenFilterPolicy -Type DWord -Value 1
$null = New-NetFirewallRule -DisplayName 'WinRM for WSL' -Protocol TCP -LocalPort 5985 -RemoteAddress LocalSubnet

Invoke-WebRequest -UseBasicParsing -Uri $env:MSI_URL -OutFile C:\condor.msi

$settings = @{ USER = 'chaos'; PASSWORD = $password; PORT = 5985; MSI = 'C:\condor.msi' }
$lines = @($settings.Keys | ForEach-Object { "CHAOS_WINDOWS_$_=$($settings[$_])" })
$lines += "WSLENV=$(($settings.Keys | ForEach-Object { "CHAOS_WINDOWS_$_" }) -join ':')"
[IO.File]::AppendAllLines($env:GITHUB_ENV, [string[]]$lines)
