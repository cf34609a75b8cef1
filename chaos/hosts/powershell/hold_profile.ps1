# Starts keep_open as SYSTEM. A holder under the run account would be tracked by login and killed.
param($Given)
$userProfile = Get-ProfileOf $Given.account
if (-not $userProfile.Loaded) { throw "$($Given.account) has no profile loaded. Its job needs load_profile = True" }
$tasks = Get-PrivateFolder '_tasks'
$held = "$tasks\$($Given.name).held"
if (Read-Text $held) { throw "the hold $($Given.name) is there already. Release it first" }
Write-Text "$tasks\$($Given.name).hold" "$($userProfile.SID) $($userProfile.LocalPath)"
Register-Steps $Given.name $Given.program $Given.request $null
Start-ScheduledTask -TaskName "htcondor-chaos-$($Given.name)"
Wait-Until { Read-Text $held } 90 "nothing holds the profile of $($Given.account)"
@{ pid = [int](Read-Text $held).Split(' ')[0]; folder = "$($userProfile.LocalPath)" }
