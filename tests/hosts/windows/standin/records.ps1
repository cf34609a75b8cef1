# CIM, the registry and permissions.
function Get-CimInstance([Parameter(Mandatory)][string]$ClassName, [string]$Filter) {
    $state = $StandInState
    if ($ClassName -in $state.broken) { return Write-Error 'Invalid class' }
    if ($ClassName -in $state.empty) { return }
    switch ("$ClassName $Filter".Trim()) {
        'Win32_Process' { Get-Win32Process }
        { $_ -match '^Win32_Process ProcessId = \d+$' } { Get-Win32Process | Where-Object ProcessId -EQ $Filter.Split(' ')[2] }
        'Win32_UserAccount LocalAccount = True' {
            foreach ($sid in $state.accounts.Keys) { [pscustomobject]@{ SID = $sid; Name = $state.accounts[$sid]; Disabled = $false } }
        }
        'Win32_UserProfile' {
            foreach ($sid in $state.profiles.Keys) {
                [pscustomobject]@{ SID = $sid; LocalPath = $state.profiles[$sid]; Loaded = $sid -in $state.hives; Status = 0 }
            }
        }
        'Win32_OperatingSystem' {
            [pscustomobject]@{ LastBootUpTime = [DateTime]::UnixEpoch.AddSeconds([double][IO.File]::ReadAllText("$StandIn/booted")) }
        }
        default { throw "no stand-in for $_" }
    }
}

# DeleteProfile. The state is read afresh, since reg.exe may have changed it.
function Remove-CimInstance([Parameter(Mandatory)]$InputObject) {
    $state = ConvertFrom-Json -AsHashtable ([IO.File]::ReadAllText("$StandIn/machine.json"))
    if ($InputObject.SID -in $state.hives) { throw 'The process cannot access the file' }
    $state.profiles.Remove($InputObject.SID)
    $state.profile_keys.Remove($InputObject.SID)
    Remove-Item -LiteralPath $InputObject.LocalPath -Recurse -Force -ErrorAction Ignore
    [IO.File]::WriteAllText("$StandIn/machine.json", (ConvertTo-Json $state -Depth 8))
}

function Get-StandInKey([string]$Path) {
    $list = 'Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList'
    $keys = @{
        $list                  = @{ ProfilesDirectory = $StandInState.profiles_root; Children = @($StandInState.profile_keys.Keys) }
        'Registry::HKEY_USERS' = @{ Children = $StandInState.hives }
    }
    $files = @{ '\REGISTRY\MACHINE\HARDWARE' = '' }
    foreach ($name in $StandInState.hives | Where-Object { $StandInState.hive_files[$_] }) {
        $files["\REGISTRY\USER\$name"] = $StandInState.hive_files[$name].Replace('C:', '\Device\HarddiskVolume3')
    }
    $keys['Registry::HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\hivelist'] = @{ Values = $files }
    foreach ($name in $StandInState.profile_keys.Keys) { $keys["$list\$name"] = @{ ProfileImagePath = $StandInState.profile_keys[$name] } }
    foreach ($name in $StandInState.hives) { $keys["Registry::HKEY_USERS\$name"] = @{} }
    if ([IO.File]::Exists("$StandIn/installed")) { $keys['Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Condor'] = @{ RELEASE_DIR = 'C:\Condor\' } }
    if (-not $keys.ContainsKey($Path)) { return }
    [pscustomobject]$keys[$Path] |
        Add-Member -PassThru ScriptMethod GetSubKeyNames { $this.Children } |
        Add-Member -PassThru ScriptMethod GetValueNames { $this.Values.Keys } |
        Add-Member -PassThru ScriptMethod GetValue { $this.Values[$args[0]] } |
        Add-Member -PassThru ScriptMethod Close {}
}

function Get-ItemProperty([Parameter(Mandatory)][string]$LiteralPath) { (Get-StandInKey $LiteralPath) ?? (Stop-Missing $LiteralPath) }

function Get-Item([Parameter(Mandatory)][string]$LiteralPath, [switch]$Force) {
    if ($LiteralPath -like 'Registry::*') { Get-ItemProperty $LiteralPath }
    else { Microsoft.PowerShell.Management\Get-Item @PSBoundParameters }
}

function Test-Path([Parameter(Mandatory)][string]$LiteralPath) {
    if ($LiteralPath -like 'Registry::*') { $null -ne (Get-StandInKey $LiteralPath) }
    else { Microsoft.PowerShell.Management\Test-Path @PSBoundParameters }
}

function Get-Acl([Parameter(Mandatory)][string]$LiteralPath) {
    $owner = $LiteralPath -in $StandInState.foreign ? 'S-1-5-21-1-2-3-1500' : 'BA'
    [pscustomobject]@{ Sddl = "O:${owner}G:S-1-5-21-1-2-3-513D:PAI(A;OICI;FA;;;SY)" }
}

function icacls.exe {
    Write-Journal "icacls $args"
    $global:LASTEXITCODE = 0
    if ($args -contains '*S-1-5-11:(WD)') { chmod 1777 $args[0] }
    elseif ($args -contains '/inheritance:r' -and "$args" -notmatch 'S-1-5-11') { chmod go= $args[0] }
}
