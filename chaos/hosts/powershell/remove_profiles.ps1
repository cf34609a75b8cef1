# Deletes the run accounts' profiles that hold one run's marker. One that a later job is using stays.
param($Given)
$stuck = @()
foreach ($account in Get-LocalAccounts | Where-Object { $_.Name -match $Given.run_accounts }) {
    foreach ($userProfile in Get-ProfileOf $account.Name) {
        if ((Read-Text "$($userProfile.LocalPath)\htcondor-chaos-marker") -cne $Given.tag) { continue }
        try {
            if (Get-Process -IncludeUserName | Where-Object { $_.UserName -like "*\$($account.Name)" }) { throw 'the account has a process' }
            if ($userProfile.Loaded) {
                # Whoever loaded them is gone. If this fails, so does the removal.
                foreach ($hive in "$($account.SID)_Classes", $account.SID) { $null = Invoke-Program 'reg.exe' "unload HKU\$hive" 10 }
            }
            Remove-CimInstance -InputObject $userProfile
        }
        catch { $stuck += "$($userProfile.LocalPath) ($($_.Exception.Message.Trim()))" }
    }
}
if ($stuck) { throw "can't delete $($stuck -join ', '). Reboot the node, then run htcondor-chaos heal" }
