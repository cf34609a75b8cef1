# Files, and who may touch them. Accounts are given as SIDs, because their names are translated.
$StateRoot = 'C:\ProgramData\htcondor-chaos'

function Get-NativePath([string]$Path) {
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
}

function Set-Access([string]$Path, [string[]]$Words) {
    $said = icacls.exe (Get-NativePath $Path) @Words
    if ($LASTEXITCODE -ne 0) { throw "icacls failed on ${Path}: $said" }
}

function Protect-File([string]$Path) {
    Set-Access $Path '/inheritance:r', '/grant:r', '*S-1-5-18:F', '*S-1-5-32-544:F'
}

# SYSTEM runs scripts from below here, and any user can make a folder in ProgramData before we do.
function Initialize-Folder([string]$Path, [string[]]$Grants) {
    $native = Get-NativePath $Path
    if (-not [IO.Directory]::Exists($native)) {
        $draft = "$native-$([Guid]::NewGuid())"
        $null = [IO.Directory]::CreateDirectory($draft)
        Set-Access $draft (@('/inheritance:r', '/grant:r', '*S-1-5-18:(OI)(CI)F', '*S-1-5-32-544:(OI)(CI)F') + $Grants)
        Set-Access $draft '/setowner', '*S-1-5-32-544'
        if ([IO.Directory]::GetFileSystemEntries($draft).Count) { throw "someone else wrote in $draft" }
        try { [IO.Directory]::Move($draft, $native) }
        catch { [IO.Directory]::Delete($draft) }  # another call was quicker
    }
    if ((Get-Acl -LiteralPath $Path).Sddl -cnotmatch '^O:(BA|SY)G:[^:]*D:P') {
        throw "$Path wasn't made by htcondor-chaos, and others may be able to write in it. Remove it"
    }
}

function Initialize-StateRoot { Initialize-Folder $StateRoot @('*S-1-5-11:(OI)(CI)RX') }

function Get-PrivateFolder([string]$Name) {
    Initialize-StateRoot
    Initialize-Folder "$StateRoot\$Name" @()
    "$StateRoot\$Name"
}

function Write-Bytes([string]$Path, [byte[]]$Data, [bool]$Private) {
    $native = Get-NativePath $Path
    if ($Path -like "$StateRoot\*") { Initialize-StateRoot }
    $folder = [IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($native)).FullName
    $draft = [IO.Path]::Combine($folder, ".chaos-$([Guid]::NewGuid())")
    try {
        [IO.File]::WriteAllBytes($draft, [byte[]]@())
        if ($Private) { Protect-File $draft }
        [IO.File]::WriteAllBytes($draft, $Data)
        if (-not [IO.File]::Exists($native)) { return [IO.File]::Move($draft, $native) }
        if ($Private) { Protect-File $native }  # Replace keeps the old file's permissions
        [IO.File]::Replace($draft, $native, [NullString]::Value)
    }
    finally { [IO.File]::Delete($draft) }
}

function Write-Text([string]$Path, [string]$Text) { Write-Bytes $Path ([Text.Encoding]::UTF8.GetBytes($Text)) $false }

# Nothing if there is no such file. The sharing mode lets a daemon write, rotate or delete it meanwhile.
function Open-Shared([string]$Path) {
    try { [IO.File]::Open((Get-NativePath $Path), 'Open', 'Read', 'ReadWrite, Delete') }
    catch [IO.FileNotFoundException], [IO.DirectoryNotFoundException] { return }
}

function Read-Base64([string]$Path, [long]$Offset, [int]$Limit) {
    $file = Open-Shared $Path
    if (-not $file) { return }
    try {
        $file.Position = $Offset
        [Convert]::ToBase64String((New-Object IO.BinaryReader $file).ReadBytes($Limit))
    }
    finally { $file.Dispose() }
}

function Read-Text([string]$Path) {
    $data = Read-Base64 $Path 0 1MB
    if ($data) { [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($data)) }
}

function Test-Folder($Entry) {
    ($Entry.Attributes -band [IO.FileAttributes]::Directory) -and -not ($Entry.Attributes -band [IO.FileAttributes]::ReparsePoint)
}

# Throws if the folder is missing, which Get-ChildItem doesn't always.
function Get-Entries([string]$Folder) { (New-Object IO.DirectoryInfo (Get-NativePath $Folder)).GetFileSystemInfos() }

# PowerShell 5.1's -Recurse follows junctions, so this and Remove-Tree walk by themselves.
function Get-Files([string]$Folder) {
    foreach ($entry in Get-Entries $Folder) {
        if (Test-Folder $entry) { Get-Files $entry.FullName }
        elseif (-not ($entry.Attributes -band [IO.FileAttributes]::ReparsePoint)) { $entry.FullName }
    }
}

function Remove-Tree([string]$Path) {
    $native = Get-NativePath $Path
    if ($native.TrimEnd('\', '/') -eq (Get-NativePath 'C:\').TrimEnd('\', '/') -or $native.Length -le 3) { throw "won't remove $Path" }
    try { $entry = Get-Item -LiteralPath $native -Force }
    catch [Management.Automation.ItemNotFoundException] { return }
    if (Test-Folder $entry) { foreach ($child in $entry.GetFileSystemInfos()) { Remove-Tree $child.FullName } }
    if ("$($entry.Attributes)" -match 'ReadOnly' -and "$($entry.Attributes)" -notmatch 'ReparsePoint') { $entry.Attributes = 'Normal' }
    $entry.Delete()
}

# The job id and run tag of a scratch folder. The rest of its ad stays on the node.
function Get-JobIn([string]$Scratch) {
    foreach ($place in '', '\htcondor', '\scratch') {
        try { $text = Read-Text "$Scratch$place\.job.ad" } catch { continue }
        $ad = @{}
        foreach ($match in [regex]::Matches("$text", '(?im)^(ClusterId|ProcId|ChaosTag|JobBatchName) = "?([^"\r\n]*)')) {
            $ad[$match.Groups[1].Value] = $match.Groups[2].Value
        }
        if (-not ($ad.ClusterId -and $ad.ProcId)) { continue }
        $tag = "$($ad.ChaosTag)"
        if (-not $tag -and "$($ad.JobBatchName)" -cmatch '^chaos-(.*)') { $tag = $Matches[1] }
        return @{ job = "$($ad.ClusterId).$($ad.ProcId)"; tag = $tag }
    }
    @{ job = $null; tag = $null }
}
