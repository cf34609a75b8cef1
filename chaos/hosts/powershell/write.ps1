# Replaces a file in one step. A mode that shuts others out leaves it to SYSTEM and the administrators.
param($Given)
Write-Bytes $Given.path ([Convert]::FromBase64String($Given.data)) (($Given.mode -band 63) -eq 0)
if ($Given.owner) { Set-Access $Given.path '/grant', "$($Given.owner):M" }
