# Rules that are gone already are no error.
param($Given)
Get-Rules $Given.name | Remove-NetFirewallRule
if (Get-Rules $Given.name) { throw "the rules of the group htcondor-chaos-$($Given.name) are still there" }
