# Lets a program accept TCP connections. A rule that blocks them outranks this one.
param($Given)
Get-Rules $Given.name | Remove-NetFirewallRule
$rule = @{
    DisplayName = "htcondor-chaos-$($Given.name)"; Group = "htcondor-chaos-$($Given.name)"
    Action = 'Allow'; Program = "$($Given.program)"
}
$null = New-NetFirewallRule @rule -Protocol TCP -Direction Inbound
