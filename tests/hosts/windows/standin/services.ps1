# The service, the firewall and the task scheduler.
function Get-Service([ValidateSet('condor', 'mpssvc')][string]$Name) {
    if ($Name -eq 'mpssvc') { return [pscustomobject]@{ Status = $StandInState.firewall_service } }
    if (-not [IO.File]::Exists("$StandIn/installed")) { Stop-Missing 'service' }
    $running = -not [IO.File]::Exists("$StandIn/stopped")
    if (Test-Hook 'service-status') { $null = & "$StandIn/hooks/service-status"; $running = $LASTEXITCODE -eq 0 }
    [pscustomobject]@{ Status = $running ? 'Running' : 'Stopped' }
}

function Start-Service([Parameter(Mandatory)][ValidateSet('condor')][string]$Name) {
    Write-Journal 'service start'
    [IO.File]::Delete("$StandIn/stopped")
    Invoke-Hook 'service-start'
}

function Stop-Service([Parameter(Mandatory)][ValidateSet('condor')][string]$Name, [switch]$Force, [switch]$NoWait) {
    Write-Journal 'service stop'
    [IO.File]::WriteAllText("$StandIn/stopped", '')
    Invoke-Hook 'service-stop'
}

function Get-NetFirewallProfile([string]$PolicyStore) {
    'Domain', 'Private', 'Public' | ForEach-Object { [pscustomobject]@{ Name = $_; Enabled = $StandInState.firewall } }
}

function Assert-FirewallService {
    if ($StandInState.firewall_service -ne 'Running') { throw 'There are no more endpoints available from the endpoint mapper.' }
}

function Get-StandInRules {
    foreach ($path in [IO.Directory]::GetFiles("$StandIn/rules")) { ConvertFrom-Json ([IO.File]::ReadAllText($path)) }
}

function New-NetFirewallRule([Parameter(Mandatory)]$DisplayName, $Group, $Action, $Direction, $Protocol, $RemoteAddress, $LocalPort, $RemotePort, $Program) {
    Assert-FirewallService
    $rule = @{ Name = "$(New-Guid)" } + $PSBoundParameters
    [IO.File]::WriteAllText("$StandIn/rules/$($rule.Name)", (ConvertTo-Json $rule))
    Invoke-Hook 'firewall'
    $rule
}

function Get-NetFirewallRule([Parameter(Mandatory)][string]$Group) {
    Assert-FirewallService
    (Get-StandInRules | Where-Object Group -EQ $Group) ?? (Stop-Missing 'rule')
}

filter Remove-NetFirewallRule {
    [IO.File]::Delete("$StandIn/rules/$($_.Name)")
    Invoke-Hook 'firewall'
}

# Unless a hook makes the rules real, they at least stop the scripts' own connections.
function New-Object {
    $made = Microsoft.PowerShell.Utility\New-Object @args
    if ($args[0] -ne 'Net.Sockets.TcpClient' -or (Test-Hook 'firewall')) { return , $made }
    [pscustomobject]@{ Real = $made } | Add-Member -PassThru ScriptMethod Close { $this.Real.Close() } |
        Add-Member -PassThru ScriptMethod ConnectAsync {
            param($address, $port)
            $rules = Get-StandInRules | Where-Object { $_.Action -eq 'Block' -and $_.Direction -eq 'Outbound' -and $_.Protocol -eq 'TCP' }
            if ($rules | Where-Object { "$address" -in $_.RemoteAddress -and "$port" -in $_.RemotePort }) {
                return [Threading.Tasks.Task]::FromException([Net.Sockets.SocketException]::new(10013))
            }
            $this.Real.ConnectAsync($address, $port)
        }
}

function New-ScheduledTaskAction([Parameter(Mandatory)][ValidateSet('powershell.exe')]$Execute, $Argument) { $Argument }
function New-ScheduledTaskPrincipal([Parameter(Mandatory)]$UserId, $LogonType, $RunLevel) { $UserId }
function New-ScheduledTaskSettingsSet { "$args" }
function New-ScheduledTaskTrigger([switch]$Once, [DateTime]$At, [switch]$AtStartup) {
    if ($AtStartup) { @{ file = 'startup' } }
    else { @{ file = 'due'; text = ([DateTimeOffset]$At).ToUnixTimeMilliseconds() / 1000 } }
}

function Register-ScheduledTask([Parameter(Mandatory)]$TaskName, $Action, $Principal, $Settings, $Trigger, [switch]$Force) {
    Write-Journal "task $TaskName as $Principal"
    [IO.File]::WriteAllText("$StandIn/tasks/$TaskName.task", $Action)
    foreach ($one in $Trigger) { [IO.File]::WriteAllText("$StandIn/tasks/$TaskName.$($one.file)", "$($one.text)") }
}

function Start-ScheduledTask([Parameter(Mandatory)]$TaskName) { [IO.File]::WriteAllText("$StandIn/tasks/$TaskName.due", '0') }

function Unregister-ScheduledTask([Parameter(Mandatory)]$TaskName, [switch]$Confirm) {
    if (-not [IO.File]::Exists("$StandIn/tasks/$TaskName.task")) { Stop-Missing 'task' }
    'due', 'startup', 'task' | ForEach-Object { [IO.File]::Delete("$StandIn/tasks/$TaskName.$_") }
}
