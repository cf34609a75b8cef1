# Changes a file for put_back to restore. The original is saved first, and only the first time.
param($Given)
$saved = "$(Get-PrivateFolder '_saved')\$($Given.name).json"
if (-not (Read-Text $saved)) {
    $original = Read-Base64 $Given.path 0 512KB
    if ($original.Length -ge 512KB) { throw "$($Given.path) is too large to be saved" }
    Write-Text $saved (ConvertTo-Json -InputObject @{ format = 1; path = $Given.path; data = $(if ($original -is [string]) { "$original" } else { $false }) })
}
$record = ConvertFrom-Json -InputObject (Read-Text $saved)
$data = [Convert]::FromBase64String($Given.data)
if ($Given.append -and $record.data) { $data = [Convert]::FromBase64String($record.data) + $data }
Write-Bytes $record.path $data $Given.private
