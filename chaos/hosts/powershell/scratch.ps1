# The entries of EXECUTE, and jobs' files in SPOOL.
param($Given)
foreach ($folder in $Given.execute) {
    foreach ($entry in Get-Entries $folder) {
        $row = @{ job = $null; tag = $null }
        if (Test-Folder $entry) { $row = Get-JobIn $entry.FullName }
        $row.path = "$($folder.TrimEnd('\'))\$($entry.Name)"
        $row
    }
}
# Jobs' files lie in folders named CLUSTER % 10000 and PROC % 10000. Those folders may stay.
function Get-Spooled([string]$Folder, [int]$Depth) {
    foreach ($entry in Get-Entries $Folder) {
        $path = "$($Folder.TrimEnd('\'))\$($entry.Name)"
        if ($Depth -lt 2 -and $entry.Name -match '^\d+$' -and (Test-Folder $entry)) { Get-Spooled $path ($Depth + 1) }
        elseif ($Depth -and $entry.Name -match '^(?:cluster|condor_submit\.)(\d+)\.(?:proc(\d+))?') {
            @{ path = $path; job = "$($Matches[1]).$([int]$Matches[2])"; tag = $null }
        }
    }
}
foreach ($folder in $Given.spool) { Get-Spooled $folder 0 }
