# The Windows twin of job.py, for PowerShell 5.1: the same arguments, gate, orders, record and token.
#
#     job.bat FOLDER TASK JOB SEED [gate=1] [seconds=0] [input=FILE] [output=BYTES] [status=0] [try=N] [flaky=N] [marker=1]
#
# Children: `detached` has a console of its own, `double_forked` has lost its parent too, `holding_files` keeps a
# file open in scratch and `holding_profile` one in the profile. Any other kind is a plain child; none has a window,
# so all ignore HTCondor's soft kill.
# With marker=1 it leaves a file in its profile, and records where that is and whether a job of this run had already.
$ErrorActionPreference = 'Stop'
$Beat = 0.5
$Gap = 3.0  # a longer silence means that the job was frozen
$Lifetime = 12 * 3600  # nothing of ours outlives a harness that never came back
$PlannedFailure = 75

$identity = [string[]]$args[0..3]
$folder, $task, $job, $seed = $identity
$folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($folder)
$options = @{}
foreach ($word in $args | Select-Object -Skip 4) {
    $key, $value = "$word" -split '=', 2
    $options[$key] = $value
}
$script = $PSCommandPath

function Get-Now { [DateTimeOffset]::UtcNow.ToUnixTimeMilliseconds() / 1000.0 }

function Start-Self([string]$Option, [bool]$Detached) {
    $start = New-Object Diagnostics.ProcessStartInfo
    $start.FileName = [Diagnostics.Process]::GetCurrentProcess().MainModule.FileName
    $words = @($script, $folder, $task, $job, $seed, $Option) | ForEach-Object { '"' + $_.TrimEnd('\') + '"' }
    $start.Arguments = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat None -File $words"
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $Detached
    $start.RedirectStandardOutput = $true
    $child = [Diagnostics.Process]::Start($start)
    [int]$child.StandardOutput.ReadLine()  # the pid of the one that stays, once it is ready
}

function Start-Child([string]$Kind) { Start-Self "linger=$Kind" ($Kind -in 'detached', 'double_forked') }

if ($options.linger -eq 'double_forked') {
    [Console]::Out.WriteLine((Start-Child 'detached'))
    exit 0
}
if ($options.linger) {
    $places = @{ holding_files = [Environment]::CurrentDirectory; holding_profile = $env:USERPROFILE }
    if ($places.ContainsKey($options.linger)) {
        $held = [IO.File]::Open([IO.Path]::Combine($places[$options.linger], 'held-open'), 'OpenOrCreate', 'ReadWrite', 'ReadWrite')
    }
    [Console]::Out.WriteLine($PID)
    $born = Get-Now
    while ([IO.Directory]::Exists($folder) -and (Get-Now) - $born -lt $Lifetime) { Start-Sleep -Seconds 5 }
    if ($held) { $held.Dispose() }
    exit 0
}

if ([int]$options['try'] -lt [int]$options.flaky) { exit $PlannedFailure }
$born = Get-Now
$name = "$task-$PID-$([long]($born * 1000))"
$orders = [IO.Path]::Combine($folder, 'orders', $name)
$file = [IO.File]::Open([IO.Path]::Combine($folder, 'attempts', $name), 'OpenOrCreate', 'Write', 'ReadWrite, Delete')
$record = @{ name = $name; task = $task; job = $job; pid = $PID; completed = $false; children = @() }
$record.account = ''  # on Windows it is the profile that tells which account to watch
$record.alive = New-Object 'Collections.Generic.List[double[]]'
$record.alive.Add([double[]]($born, $born))
if ($options.marker -eq '1') {
    # The starter runs a job whose profile it couldn't load.
    try {
        if (-not $env:USERPROFILE) { throw 'no profile' }
        $marker = [IO.Path]::Combine($env:USERPROFILE, 'htcondor-chaos-marker')
        $record.inherited = [IO.File]::Exists($marker) -and [IO.File]::ReadAllText($marker) -ceq $seed
        [IO.File]::WriteAllText($marker, $seed)
        $record.profile = "$env:USERPROFILE"
    }
    catch { $record.profile = '' }
}

function Update-Record {
    $now = Get-Now
    if ($now - $record.alive[$record.alive.Count - 1][1] -gt $Gap) { $record.alive.Add([double[]]($now, $now)) }
    $kinds = @(if ([IO.File]::Exists($orders)) { -split [IO.File]::ReadAllText($orders) | Select-Object -Skip $record.children.Count })
    if ($kinds) {
        $record.children += @(foreach ($kind in $kinds) { @{ kind = "$kind"; pid = Start-Child $kind } })
        $now = Get-Now  # starting a PowerShell is slow, and that was no freeze
    }
    $record.alive[$record.alive.Count - 1][1] = $now
    # One write that never shrinks the file, so a kill at any moment leaves a whole record.
    $text = (ConvertTo-Json -InputObject $record -Depth 4 -Compress).PadRight($file.Length)
    $bytes = [Text.Encoding]::UTF8.GetBytes($text)
    $file.Position = 0
    $file.Write($bytes, 0, $bytes.Length)
    $file.Flush()
}

Update-Record
$gate = [IO.Path]::Combine($folder, 'gate')
$stay = [IO.Path]::Combine($folder, "stay-$job")
function Test-Gate { ([IO.File]::Exists($gate) -or [IO.File]::Exists("$gate-$job")) -and -not [IO.File]::Exists($stay) }
while ($options.gate -eq '1' -and -not (Test-Gate)) {
    if (-not [IO.Directory]::Exists($folder) -or (Get-Now) - $born -gt $Lifetime) {
        [Console]::Error.WriteLine('the gate never opened')
        exit 1
    }
    Start-Sleep -Milliseconds ($Beat * 1000)
    Update-Record
}
for ($left = [double]$options.seconds; $left -gt 0; $left -= $Beat) {
    Start-Sleep -Milliseconds ([Math]::Min($Beat, $left) * 1000)
    Update-Record
}

$token = [Security.Cryptography.SHA256]::Create()
$block = [Text.Encoding]::UTF8.GetBytes("${seed}:${task}:")
$null = $token.TransformBlock($block, 0, $block.Length, $null, 0)
if ($options['input']) {
    $source = [IO.File]::OpenRead($options['input'])
    $block = New-Object byte[] 1MB
    while ($count = $source.Read($block, 0, $block.Length)) { $null = $token.TransformBlock($block, 0, $count, $null, 0) }
    $source.Dispose()
}
$null = $token.TransformFinalBlock($block, 0, 0)
for ($left = [long]$options.output; $left -gt 0; $left -= 1MB) { [Console]::Out.Write('.' * [Math]::Min([long]1MB, $left)) }
[Console]::Out.Write("`n" + [BitConverter]::ToString($token.Hash).Replace('-', '').ToLowerInvariant() + "`n")
[Console]::Out.Flush()
$record.completed = $true
Update-Record
exit [int]$options.status
