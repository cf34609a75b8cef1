# Does the steps of one request, each whatever became of the others, and prints one line between two marks.
# A scheduled task finds its request in a file beside the script.
if ($args.Count) { $request = $args[0] } else { $request = [IO.File]::ReadAllText("$PSCommandPath.json") }
$answers = @(foreach ($step in (ConvertFrom-Json -InputObject $request).steps) {
    try { @{ values = @(& $Operations[$step.op] $step.args) } }
    catch { @{ error = [string]$_.Exception.Message } }
})
$json = ConvertTo-Json -InputObject @{ answers = $answers } -Depth 8 -Compress
# Past the host's formatter, which would fold the line.
[Console]::Out.WriteLine('<chaos>' + [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes($json)) + '</chaos>')
