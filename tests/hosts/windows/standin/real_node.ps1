# On a real node, the accounts are the container's, and the profiles those that its jobs have loaded.
$StandInState.owners = @{ root = 'SYSTEM'; condor = 'SYSTEM' }
foreach ($line in [IO.File]::ReadAllLines('/etc/passwd') -like 'condor-slot*') {
    $name, $null, $uid, $null = $line.Split(':')
    $sid = "S-1-5-21-1-2-3-$uid"
    $StandInState.accounts[$sid] = $name
    if ([IO.File]::Exists("$StandIn/loaded/$name")) { $StandInState.hives += $sid, "${sid}_Classes" }
    try { $folder = [IO.File]::ReadAllText("$StandIn/registered/$name").Trim() } catch { continue }
    $StandInState.profiles[$sid] = $StandInState.profile_keys[$sid] = "C:\Users\$folder"
}

function Remove-CimInstance([Parameter(Mandatory)]$InputObject) {
    $name = $StandInState.accounts[$InputObject.SID]
    if ([IO.File]::Exists("$StandIn/loaded/$name")) { throw 'The process cannot access the file' }
    Remove-Item -LiteralPath $InputObject.LocalPath, "$StandIn/registered/$name" -Recurse -Force
}
