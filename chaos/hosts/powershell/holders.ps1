# Who has files open in these folders. A mere hint, so what can't be read is passed over.
param($Given)
function Get-Readable([string]$Folder) {
    try { $entries = @(Get-Entries $Folder) } catch { return }
    $entries | Where-Object { -not ($_.Attributes -band [IO.FileAttributes]::Directory) } | ForEach-Object { $_.FullName }
    $entries | Where-Object { Test-Folder $_ } | ForEach-Object { Get-Readable $_.FullName }
}
foreach ($folder in $Given.folders) {
    $files = [string[]]@(Get-Readable $folder | Select-Object -First 500)
    if (-not $files) { continue }
    try { $ids = (Get-Native)::Holders($files) } catch { continue }
    foreach ($id in $ids) {
        $process = Get-CimInstance -ClassName Win32_Process -Filter "ProcessId = $id"
        if ($process) { @{ folder = "$folder"; pid = $id; name = "$($process.Name)" } }
    }
}
