# Without its service, no rule can be made or even listed.
param($Given)
"$((Get-Service -Name mpssvc).Status)" -eq 'Running'
