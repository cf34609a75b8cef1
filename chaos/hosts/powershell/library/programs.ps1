# Running programs, HTCondor's among them.
# Global, or the firewall's and the scheduler's commands, which are functions in modules, wouldn't see them.
$global:ErrorActionPreference = 'Stop'
$global:ProgressPreference = 'SilentlyContinue'

function Wait-Until([ScriptBlock]$Condition, [double]$Seconds, [string]$Failure) {
    $watch = [Diagnostics.Stopwatch]::StartNew()
    while (-not (& $Condition)) {
        if ($watch.Elapsed.TotalSeconds -gt $Seconds) { throw "$Failure after $Seconds s" }
        Start-Sleep -Milliseconds 200
    }
}

# A session's PATH doesn't know of an HTCondor that was installed after boot.
function Find-Program([string]$Name) {
    $key = 'Registry::HKEY_LOCAL_MACHINE\SOFTWARE\Condor'
    if ($Name -notmatch '^condor_\w+$' -or -not (Test-Path -LiteralPath $key)) { return $Name }
    $path = Get-NativePath "$((Get-ItemProperty -LiteralPath $key).RELEASE_DIR)\bin\$Name.exe"
    if ([IO.File]::Exists($path)) { $path } else { $Name }
}

# $Line is already quoted: PowerShell 5.1 mangles quotes and drops empty arguments.
function Invoke-Program([string]$Name, [string]$Line, [double]$Seconds) {
    $start = New-Object Diagnostics.ProcessStartInfo
    $start.FileName = Find-Program $Name
    $start.Arguments = $Line
    $start.UseShellExecute = $false
    $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    $start.StandardOutputEncoding = $start.StandardErrorEncoding = [Text.Encoding]::UTF8
    try { $child = [Diagnostics.Process]::Start($start) }
    catch { throw "can't start ${Name}: $($_.Exception.GetBaseException().Message)" }
    $child.StandardInput.Close()
    $out = $child.StandardOutput.ReadToEndAsync()
    $err = $child.StandardError.ReadToEndAsync()
    if (-not $child.WaitForExit([int]($Seconds * 1000))) {
        $child.Kill()
        throw "$Name didn't end within $Seconds s"
    }
    if (-not ($out.Wait(2000) -and $err.Wait(2000))) { throw "$Name ended, but a child of it holds its output open" }
    @{ status = $child.ExitCode; stdout = $out.Result; stderr = $err.Result }
}

function Get-Output([string]$Name, [string]$Line) {
    $result = Invoke-Program $Name $Line 25
    if ($result.status -ne 0) { throw "$Name exited with status $($result.status): $($result.stderr)" }
    $result.stdout
}

function Invoke-Installer([string]$Line, [double]$Seconds) {
    $log = "$(Get-PrivateFolder '_installer')\msiexec.log"
    $status = (Invoke-Program 'msiexec.exe' "$Line /qn /norestart /l* `"$log`"" $Seconds).status
    # 3010 is success with a wish for a reboot.
    if ($status -in 0, 3010) { return }
    # Teardown removes the log, so what it says has to come along.
    $lines = @(if (Test-Path -LiteralPath $log) { [IO.File]::ReadAllText((Get-NativePath $log)) -split '\r?\n' })
    $said = @($lines -match 'error|return value 3' | Select-Object -First 5)
    throw "msiexec exited with status $status. $($said -join ' ')"
}

# HTCondor's service starts delayed, so it can be on its way in either direction.
function Set-CondorService([string]$Wanted, [double]$Seconds) {
    Wait-Until { "$((Get-Service -Name condor).Status)" -in 'Running', 'Stopped' } $Seconds 'the service is still in transit'
    if ("$((Get-Service -Name condor).Status)" -eq $Wanted) { return }
    if ($Wanted -eq 'Running') { Start-Service -Name condor -WarningAction SilentlyContinue }
    else { Stop-Service -Name condor -Force -NoWait }
    Wait-Until { "$((Get-Service -Name condor).Status)" -eq $Wanted } $Seconds "the service is not $Wanted"
}
