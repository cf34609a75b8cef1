# Any account may add a file to attempts, and change only its own.
param($Given)
Initialize-StateRoot
$attempts = "$($Given.folder)\attempts"
$null = [IO.Directory]::CreateDirectory((Get-NativePath $attempts))
Set-Access $attempts '/grant', '*S-1-5-11:(WD)', '*S-1-3-0:(OI)(IO)M'
