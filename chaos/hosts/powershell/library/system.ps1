# Processes, scheduled tasks and the calls for which Windows has no cmdlet.
$ProfileList = 'Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList'

function Get-Started($Process) {
    if ($Process.CreationDate) { [string]$Process.CreationDate.ToUniversalTime().Ticks } else { '0' }
}

function Test-Process([int]$Id, [string]$Started) {
    $found = Get-CimInstance -ClassName Win32_Process -Filter "ProcessId = $Id"
    [bool]$found -and (Get-Started $found) -eq $Started
}

# WaitReason throws unless the thread is waiting.
function Test-Frozen($Process) {
    foreach ($thread in $Process.Threads) {
        if ("$($thread.ThreadState)" -ne 'Wait' -or "$($thread.WaitReason)" -ne 'Suspended') { return $false }
    }
    $Process.Threads.Count -gt 0
}

function Get-Native {
    if (-not $global:ChaosNative) {
        $global:ChaosNative = Add-Type -TypeDefinition $NativeSource -PassThru | Where-Object { $_.Name -eq 'ChaosNative' }
    }
    $global:ChaosNative
}

# A task of SYSTEM's outlives the shell, and belongs to no process family of HTCondor's.
function Register-Steps([string]$Name, [string]$Program, [string]$Request, $Triggers) {
    $script = "$(Get-PrivateFolder '_tasks')\$Name.ps1"
    Write-Text $script $Program
    Write-Text "$script.json" $Request
    $task = @{
        TaskName  = "htcondor-chaos-$Name"
        Action    = New-ScheduledTaskAction -Execute 'powershell.exe' -Argument "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File $script"
        Principal = New-ScheduledTaskPrincipal -UserId 'S-1-5-18' -LogonType ServiceAccount -RunLevel Highest
        Settings  = New-ScheduledTaskSettingsSet -StartWhenAvailable -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
    }
    if ($Triggers) { $task.Trigger = $Triggers }
    $null = Register-ScheduledTask @task -Force
}

function Unregister-Steps([string]$Name) {
    try { Unregister-ScheduledTask -TaskName "htcondor-chaos-$Name" -Confirm:$false -ErrorAction Stop }
    catch { if ("$($_.CategoryInfo.Category)" -ne 'ObjectNotFound') { throw } }
    Remove-Tree "$StateRoot\_tasks\$Name.ps1"
    Remove-Tree "$StateRoot\_tasks\$Name.ps1.json"
}

function Get-Rules([string]$Name) {
    try { Get-NetFirewallRule -Group "htcondor-chaos-$Name" -ErrorAction Stop }
    catch { if ("$($_.CategoryInfo.Category)" -ne 'ObjectNotFound') { throw } }
}

function Get-LocalAccounts { Get-CimInstance -ClassName Win32_UserAccount -Filter 'LocalAccount = True' }

function Get-ProfileOf([string]$Account) {
    $sid = (Get-LocalAccounts | Where-Object { $_.Name -eq $Account }).SID
    Get-CimInstance -ClassName Win32_UserProfile | Where-Object { $sid -and $_.SID -eq $sid }
}
