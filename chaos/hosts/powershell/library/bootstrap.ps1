$lines = @($input | Where-Object { $_ } | ForEach-Object { [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($_)) })
& ([ScriptBlock]::Create($lines[0])) $lines[1]
