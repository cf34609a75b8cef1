# One block of an upload. The file ends where the block does, so a repeat does no harm.
param($Given)
$data = [Convert]::FromBase64String($Given.data)
$path = "$(Get-PrivateFolder '_installer')\$($Given.name)"
$file = [IO.File]::Open((Get-NativePath $path), 'OpenOrCreate', 'Write')
try {
    $file.SetLength($Given.offset)
    $file.Position = $Given.offset
    $file.Write($data, 0, $data.Length)
}
finally { $file.Dispose() }
$path
