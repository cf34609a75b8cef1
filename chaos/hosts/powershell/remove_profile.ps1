# Deletes the profile of a run account, and of no other.
param($Given)
if ($Given.account -notmatch $Given.run_accounts) { throw "$($Given.account) isn't one of HTCondor's run accounts" }
foreach ($userProfile in Get-ProfileOf $Given.account) {
    if ($userProfile.Loaded) { throw "the profile of $($Given.account) is still loaded. End what holds it, or reboot" }
    Remove-CimInstance -InputObject $userProfile
}
