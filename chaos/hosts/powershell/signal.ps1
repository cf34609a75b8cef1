# Answers whether that very process was there.
param($Given)
$id = [int]$Given.pid
if (-not (Test-Process $id $Given.started)) { return $false }
try {
    switch ($Given.signal) {
        'KILL' { Stop-Process -Id $id -Force }
        'SEGV' { (Get-Native)::Crash($id) }
        # Suspensions are counted, and one CONT must undo any number of STOPs.
        'STOP' { if (-not (Test-Frozen (Get-Process -Id $id))) { (Get-Native)::Suspend($id) } }
        'CONT' { (Get-Native)::Resume($id) }
        default { throw "Windows has nothing like the signal $($Given.signal)" }
    }
}
catch {
    if (Test-Process $id $Given.started) { throw }
    return $false
}
$true
