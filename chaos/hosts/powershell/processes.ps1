# Every process. Command lines may hold secrets, so they stay on the node.
param($Given)
$listed = @(Get-CimInstance -ClassName Win32_Process)
# Far quicker than asking CIM for each owner. It throws unless the session is elevated.
$live = @{}
foreach ($process in Get-Process -IncludeUserName) { $live[[int]$process.Id] = $process }
$execute = @()
if ($listed | Where-Object { $_.Name -like 'condor_starter*' }) {
    $execute = @([regex]::Matches((Get-Output 'condor_config_val' '-dump -expand EXECUTE'), '(?im)^(?:\w+[_.])?EXECUTE = ([^\r\n]+)') |
        ForEach-Object { $_.Groups[1].Value.Trim() })
}
foreach ($process in $listed) {
    $id = [int]$process.ProcessId
    if (-not $live.ContainsKey($id)) { continue }  # it ended meanwhile
    $owner = @{ job = $null; tag = $null }
    if ($process.Name -like 'condor_starter*') {
        foreach ($folder in $execute) { if (-not $owner.job) { $owner = Get-JobIn "$folder\dir_$id" } }
    }
    elseif ("$($process.CommandLine)" -match '[\\/]htcondor-chaos[\\/]([^\\/\s"]+)"?\s+\S+\s+"?(\d+\.\d+)\b') {
        # Our jobs name their run's folder, and so do their children.
        $owner = @{ job = $Matches[2]; tag = $Matches[1] }
    }
    @{
        pid = $id; ppid = [int]$process.ParentProcessId; started = Get-Started $process
        user = "$($live[$id].UserName)"; name = "$($process.Name)"; stopped = Test-Frozen $live[$id]
        job = $owner.job; tag = $owner.tag; probe = $id -eq $PID
    }
}
