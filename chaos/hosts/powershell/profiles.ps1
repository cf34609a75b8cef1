# Every place where Windows records a profile. No hive is opened: that alone could keep it loaded.
param($Given)
$root = "$((Get-ItemProperty -LiteralPath $ProfileList).ProfilesDirectory)"
if (-not $root) { throw 'ProfileList names no ProfilesDirectory' }
$users = Get-Item -LiteralPath 'Registry::HKEY_USERS'
@{
    root     = $root
    folders  = @(Get-Entries $root | Where-Object { Test-Folder $_ } | ForEach-Object { "$($_.Name)" })
    hives    = @($users.GetSubKeyNames())
    keys     = @(foreach ($name in (Get-Item -LiteralPath $ProfileList).GetSubKeyNames()) {
        @{ name = "$name"; path = "$((Get-ItemProperty -LiteralPath "$ProfileList\$name").ProfileImagePath)" }
    })
    profiles = @(Get-CimInstance -ClassName Win32_UserProfile | ForEach-Object {
        @{ sid = "$($_.SID)"; path = "$($_.LocalPath)"; loaded = [bool]$_.Loaded; status = [int]$_.Status }
    })
    accounts = @(Get-LocalAccounts | ForEach-Object {
        @{ name = "$($_.Name)"; sid = "$($_.SID)"; disabled = [bool]$_.Disabled }
    })
}
