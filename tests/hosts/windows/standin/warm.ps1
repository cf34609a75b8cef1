# One PowerShell for many commands, one after the other: starting it costs ten times more than a probe does.
# A request is one line: the script and its input, each in base64. An error that escapes ends this PowerShell.
while ($line = [Console]::In.ReadLine()) {
    $words = @($line.Split(' ') | ForEach-Object { [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($_)) })
    . "$env:STANDIN/windows.ps1"
    $words[1] -split '\r?\n' | & ([ScriptBlock]::Create($words[0]))
    [Console]::Out.WriteLine('<done>')
}
