# The text of each record. An empty one is a job that was killed as it began.
param($Given)
if ($Given.optional -and -not (Test-Path -LiteralPath "$($Given.folder)\attempts")) { return }
foreach ($entry in Get-Entries "$($Given.folder)\attempts" | Sort-Object -Property Name) {
    if (-not ($entry.Attributes -band [IO.FileAttributes]::ReparsePoint)) { Read-Text $entry.FullName }
}
