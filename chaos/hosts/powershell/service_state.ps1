# Running, Stopped or a state between. Nothing if HTCondor isn't installed.
param($Given)
try { "$((Get-Service -Name condor).Status)" }
catch { if ("$($_.CategoryInfo.Category)" -ne 'ObjectNotFound') { throw } }
