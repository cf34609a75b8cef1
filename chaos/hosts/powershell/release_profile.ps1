# Ends a hold. The profile that it made HTCondor abandon stays, as evidence.
param($Given)
$held = "$StateRoot\_tasks\$($Given.name).held"
$holder = Read-Text $held
Remove-Tree "$StateRoot\_tasks\$($Given.name).hold"
if ($holder) {
    $id, $started = $holder.Split(' ')
    Wait-Until { -not (Test-Process $id $started) } 20 "process $id still holds the profile"
}
Remove-Tree $held
Unregister-Steps $Given.name
