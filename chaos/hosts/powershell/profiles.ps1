# Every place where Windows records a profile. No hive is opened: that alone could keep it loaded.
param($Given)
$root = "$((Get-ItemProperty -LiteralPath $ProfileList).ProfilesDirectory)"
if (-not $root) { throw 'ProfileList names no ProfilesDirectory' }
$users = Get-Item -LiteralPath 'Registry::HKEY_USERS'
$files = Get-Item -LiteralPath 'Registry::HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\hivelist'
@{
    root     = $root
    folders  = @(Get-Entries $root | Where-Object { Test-Folder $_ } | ForEach-Object { "$($_.Name)" })
    hives    = @($users.GetSubKeyNames())
    hive_files = @(foreach ($name in $files.GetValueNames()) { @{ name = "$name"; path = "$($files.GetValue($name))" } })
    keys     = @(foreach ($name in (Get-Item -LiteralPath $ProfileList).GetSubKeyNames()) {
        try { @{ name = "$name"; path = "$((Get-ItemProperty -LiteralPath "$ProfileList\$name").ProfileImagePath)" } }
        catch { if (Test-Path -LiteralPath "$ProfileList\$name") { throw } }  # else a starter has just deleted it
    })
    profiles = @(Get-CimInstance -ClassName Win32_UserProfile | ForEach-Object {
        @{ sid = "$($_.SID)"; path = "$($_.LocalPath)"; loaded = [bool]$_.Loaded; status = [int]$_.Status }
    })
    accounts = @(Get-LocalAccounts | ForEach-Object {
        @{ name = "$($_.Name)"; sid = "$($_.SID)"; disabled = [bool]$_.Disabled }
    })
}
