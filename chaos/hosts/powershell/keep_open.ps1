# Holds a profile's hive and a file in its folder, until the order is withdrawn or the time is up.
param($Given)
$order = "$StateRoot\_tasks\$($Given.name).hold"
$held = "$StateRoot\_tasks\$($Given.name).held"
$key = $file = $null
try {
    $sid, $folder = (Read-Text $order) -split ' ', 2
    $key = Get-Item -LiteralPath "Registry::HKEY_USERS\$sid"
    $path = Get-NativePath "$folder\htcondor-chaos-$($Given.name).held"
    $file = [IO.File]::Create($path, 1, 'DeleteOnClose')
    Write-Text $held "$PID $(Get-Started (Get-CimInstance -ClassName Win32_Process -Filter "ProcessId = $PID"))"
    $watch = [Diagnostics.Stopwatch]::StartNew()
    while ((Test-Path -LiteralPath $order) -and $watch.Elapsed.TotalSeconds -lt $Given.seconds) { Start-Sleep -Milliseconds 200 }
}
finally {
    if ($file) { $file.Dispose() }
    if ($key) { $key.Close() }
    Remove-Tree $order
    Remove-Tree $held
}
