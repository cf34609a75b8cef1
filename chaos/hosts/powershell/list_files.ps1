# Sizes come from the open file: a folder's listing lags behind a log that is being written.
param($Given)
$root = (Get-NativePath $Given.folder).TrimEnd('\', '/')
foreach ($path in Get-Files $root) {
    $name = $path.Substring($root.Length + 1).Replace('\', '/')
    try { $file = Open-Shared $path }
    catch [IO.IOException] {
        # Held exclusively, like the master's lock file. Reading it will say so.
        @{ name = $name; size = (New-Object IO.FileInfo $path).Length; identity = "locked-$name" }
        continue
    }
    if (-not $file) { continue }
    try { @{ name = $name; size = $file.Length; identity = (Get-Native)::Identity($file) } }
    finally { $file.Dispose() }
}
