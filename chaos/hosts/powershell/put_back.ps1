# Restores every file that override changed.
param($Given)
if (-not (Test-Path -LiteralPath "$StateRoot\_saved")) { return }
foreach ($entry in Get-Entries (Get-PrivateFolder '_saved') | Where-Object { $_.Name -like '*.json' }) {
    $record = ConvertFrom-Json -InputObject (Read-Text $entry.FullName)
    if ($record.data -is [string]) { Write-Bytes $record.path ([Convert]::FromBase64String($record.data)) $false }
    else { Remove-Tree $record.path }
    $entry.Delete()
}
