# Prints, for each script named, what in it is newer than PowerShell 5.1, and the commands and members that it uses.
using namespace System.Management.Automation.Language

$newerTokens = 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket', 'QuestionMark', 'AndAnd', 'OrOr', 'Clean'

function Get-AllTokens($Tokens) {
    foreach ($token in $Tokens) { $token; if ($token.NestedTokens) { Get-AllTokens $token.NestedTokens } }
}

$surveys = @{}
foreach ($path in $args) {
    $tokens = $errors = $null
    $tree = [Parser]::ParseFile($path, [ref]$tokens, [ref]$errors)
    $nodes = $tree.FindAll({ $true }, $true)
    $before = $null
    $newer = @(
        $errors.Message
        foreach ($token in Get-AllTokens $tokens) {
            if ("$($token.Kind)" -in $newerTokens -or
                ($token.Kind -eq 'Pipe' -and $before.Kind -eq 'NewLine') -or
                ($token.Kind -eq 'Number' -and $token.Text -match '^0b|\d(u[lsy]?|[syn])(.b)?$') -or
                ($token -is [StringExpandableToken] -and $token.Text -cmatch '`(e|u\{)') -or
                ($token -is [VariableToken] -and $token.Name -match '^(Is(Windows|Linux|MacOS|CoreCLR)|PSStyle)$')) { $token.Text }
            $before = $token
        }
        $nodes | Where-Object { $_ -is [PipelineAst] -and $_.Background } | ForEach-Object { $_.Extent.Text }
    ) | Where-Object { $_ }
    $surveys[$path] = @{
        newer     = @($newer)
        functions = @($nodes | Where-Object { $_ -is [FunctionDefinitionAst] } | ForEach-Object Name)
        methods   = @($nodes | Where-Object { $_ -is [InvokeMemberExpressionAst] } | ForEach-Object { "$($_.Member)" })
        commands  = @($nodes | Where-Object { $_ -is [CommandAst] -and $_.GetCommandName() } | ForEach-Object {
            @{ name = $_.GetCommandName(); parameters = @($_.CommandElements | Where-Object { $_ -is [CommandParameterAst] } | ForEach-Object ParameterName) }
        })
    }
}
ConvertTo-Json $surveys -Depth 6 -Compress
