# Synthetic Windows. Functions outrank cmdlets, so these shadow the real ones. machine.py describes the state.
$ErrorActionPreference = 'Stop'
$StandIn = $env:STANDIN
$StandInState = ConvertFrom-Json -AsHashtable ([IO.File]::ReadAllText("$StandIn/machine.json"))
$env:USERNAME = $StandInState.login
if (-not $StandInsLoaded) { $null = New-PSDrive -Name C -PSProvider FileSystem -Root "$StandIn/C" -Scope Global }

function Write-Journal([string]$Line) { [IO.File]::AppendAllText("$StandIn/journal", "$Line`n") }
function Test-Hook([string]$Name) { [IO.File]::Exists("$StandIn/hooks/$Name") }
function Invoke-Hook([string]$Name) {
    if (-not (Test-Hook $Name)) { return }
    $null = & "$StandIn/hooks/$Name"
    if ($LASTEXITCODE) { throw "the hook $Name failed" }
}
function Stop-Missing([string]$What) { Write-Error -Message "No $What was found." -Category ObjectNotFound -ErrorAction Stop }
function Restart-Computer { throw 'Restart-Computer has no stand-in' }
function Stop-Computer { throw 'Stop-Computer has no stand-in' }

. "$StandIn/processes.ps1"
. "$StandIn/records.ps1"
. "$StandIn/services.ps1"
if ([IO.File]::Exists("$StandIn/real_node")) { . "$StandIn/real_node.ps1" }
if ([IO.File]::Exists("$StandIn/overrides.ps1")) { . "$StandIn/overrides.ps1" }

$ErrorActionPreference = 'Continue'
$StandInsLoaded = $true
