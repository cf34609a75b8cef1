# Sizes come from the open file: a folder's listing lags behind a log that is being written.
param($Given)
$root = (Get-NativePath $Given.folder).TrimEnd('\', '/')
$paths = @()
if (-not $Given.prefix) { $paths = @(Get-Files $root) }
elseif ([IO.Directory]::Exists((Get-NativePath $Given.folder))) {
    $paths = @(Get-Entries $Given.folder | Where-Object {
            $_.Name.StartsWith($Given.prefix, [StringComparison]::OrdinalIgnoreCase) -and
            -not (Test-Folder $_) -and -not ($_.Attributes -band [IO.FileAttributes]::ReparsePoint)
        } | ForEach-Object { $_.FullName })
}
foreach ($path in $paths) {
    $name = $path.Substring($root.Length + 1).Replace('\', '/')
    try { $file = Open-Shared $path }
    catch [IO.IOException], [UnauthorizedAccessException] {
        # Held exclusively like the master's lock file, SYSTEM's alone, or about to go. Reading it will say so.
        @{ name = $name; size = (New-Object IO.FileInfo $path).Length; identity = "locked-$name" }
        continue
    }
    if (-not $file) { continue }
    # A crash writes its stack over the last one, which makes that another file.
    $version = if ($name -like '*.WIN32') { "-$((New-Object IO.FileInfo $path).LastWriteTimeUtc.Ticks)" }
    try { @{ name = $name; size = $file.Length; identity = "$((Get-Native)::Identity($file))$version" } }
    finally { $file.Dispose() }
}
