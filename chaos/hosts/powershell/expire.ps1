# Steps for later. They also run at boot, since a firewall rule outlasts a reboot.
param($Given)
$due = New-ScheduledTaskTrigger -Once -At (Get-Date).AddSeconds($Given.seconds)
Register-Steps $Given.name $Given.program $Given.request @($due, (New-ScheduledTaskTrigger -AtStartup))
