# Only the given ports: the manager's address is often the harness's too.
param($Given)
$off = @(Get-NetFirewallProfile -PolicyStore ActiveStore | Where-Object { "$($_.Enabled)" -ne 'True' } | ForEach-Object { $_.Name })
if ($off) { throw "Windows Firewall is off for the profiles $($off -join ', '), so a rule might cut nothing. Turn it on" }
Get-Rules $Given.name | Remove-NetFirewallRule
$rule = @{
    DisplayName = "htcondor-chaos-$($Given.name)"; Group = "htcondor-chaos-$($Given.name)"
    Action = 'Block'; RemoteAddress = [string[]]$Given.addresses
}
foreach ($protocol in 'TCP', 'UDP') {
    $null = New-NetFirewallRule @rule -Protocol $protocol -Direction Inbound -LocalPort ([string[]]$Given.ports)
    $null = New-NetFirewallRule @rule -Protocol $protocol -Direction Outbound -RemotePort ([string[]]$Given.ports)
}
