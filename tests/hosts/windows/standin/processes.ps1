# Planted processes, and real ones: those started through this stand-in or, on a real node, all.
# Only those real ones are ever signalled.
function Get-RealIds {
    if ([IO.File]::Exists("$StandIn/real_node")) { $paths = [IO.Directory]::GetDirectories('/proc') }
    else { $paths = /bin/sh -c 'grep -lsxzF "STANDIN=$STANDIN" /proc/[0-9]*/environ' }
    foreach ($path in $paths) { if ($path -match '^/proc/(\d+)') { [int]$Matches[1] } }
}

function Get-StandInProcesses {
    $names = @{}
    foreach ($line in [IO.File]::ReadAllLines('/etc/passwd')) { $fields = $line.Split(':'); $names["$($fields[2])"] = $fields[0] }
    foreach ($id in Get-RealIds) {
        try {
            $null = [IO.File]::ReadAllText("/proc/$id/stat") -match '(?s)\((.*)\) (.*)'
            $name, $stat = $Matches[1], $Matches[2].Split(' ')
            $words = [IO.File]::ReadAllText("/proc/$id/cmdline").Split("`0")
            $null = [IO.File]::ReadAllText("/proc/$id/status") -match '\nUid:\s+(\d+)'
        }
        catch { continue }
        if ($stat[0] -in 'Z', 'X') { continue }
        $user = $names[$Matches[1]] ?? $Matches[1]
        if ($name.Length -eq 15 -and [IO.Path]::GetFileName($words[0]).StartsWith($name)) { $name = [IO.Path]::GetFileName($words[0]) }
        @{
            pid = $id; ppid = [int]$stat[1]; name = $name; user = $StandInState.owners[$user] ?? $user
            command = $words -join ' '; started = [long]$stat[19] / 100; stopped = $stat[0] -eq 'T'
        }
    }
    $StandInState.processes
}

function Get-Win32Process {
    foreach ($row in Get-StandInProcesses) {
        [pscustomobject]@{
            ProcessId = [uint32]$row.pid; ParentProcessId = [uint32]$row.ppid; Name = "$($row.name).exe"
            CommandLine = $row.command; CreationDate = [DateTime]::UnixEpoch.AddSeconds(1.7e9 + $row.started)
        }
    }
}

function Get-Process([int]$Id, [switch]$IncludeUserName) {
    $rows = @(Get-StandInProcesses | Where-Object { -not $Id -or $_.pid -eq $Id })
    if (-not $rows) { Stop-Missing "process $Id" }
    foreach ($row in $rows) {
        $thread = [pscustomobject]@{ ThreadState = 'Wait'; WaitReason = $row.stopped ? 'Suspended' : 'UserRequest' }
        [pscustomobject]@{ Id = [int]$row.pid; UserName = $IncludeUserName ? "STANDIN\$($row.user)" : $null; Threads = @($thread) }
    }
}

function Send-StandInSignal([int]$Id, [string]$Signal) {
    Write-Journal "signal $Signal $Id"
    if ($Id -in $StandInState.processes.pid) { return }
    if ($Id -notin (Get-RealIds)) { Stop-Missing "process $Id" }
    /bin/sh -c "kill -$Signal $Id"
    if ($LASTEXITCODE) { throw 'Access is denied' }
}

function Stop-Process([Parameter(Mandatory)][int]$Id, [switch]$Force) { Send-StandInSignal $Id 'KILL' }

function Add-Type([string]$TypeDefinition, [switch]$PassThru) { & "$StandIn/native.ps1" }
