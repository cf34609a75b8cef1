# Deletes what there is of one profile, and answers with what went wrong. The caller looks at what is left.
param($Given)
function Invoke-Reg([string]$Line) {
    $result = Invoke-Program 'reg.exe' $Line 10
    if ($result.status -ne 0) { "$($result.stderr)" }
}
if ($Given.in_use) {
    if (Get-Process -IncludeUserName | Where-Object { $_.UserName -like "*\$($Given.account)" }) { return 'the account has a process' }
}
# Whoever loaded them is gone. The files stay while a hive does, and the marker with them.
$refusals = @(foreach ($hive in $Given.hives) { Invoke-Reg "unload HKU\$hive" })
if ($refusals) { return $refusals }
# Windows' own way knows of more places. It needs a key, and passes over a file that is open.
foreach ($userProfile in @(Get-CimInstance -ClassName Win32_UserProfile | Where-Object { $_.SID -in $Given.sids })) {
    try { Remove-CimInstance -InputObject $userProfile } catch { "$($_.Exception.Message)" }
}
if ($Given.folder) { Remove-Tree $Given.folder }
foreach ($key in $Given.keys) {
    if (Test-Path -LiteralPath "$ProfileList\$key") { $null = Invoke-Reg "delete `"$($ProfileList.Replace('Registry::', ''))\$key`" /f" }
}
