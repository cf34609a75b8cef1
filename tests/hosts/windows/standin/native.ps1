# The Linux twin of the harness's native.cs.
class ChaosNative {
    static [void] Suspend([int]$id) { Send-StandInSignal $id 'STOP' }
    static [void] Resume([int]$id) { Send-StandInSignal $id 'CONT' }
    # TerminateProcess runs no handler, and .NET would survive a SIGSEGV.
    static [void] Crash([int]$id) { Write-Journal "crash $id"; Send-StandInSignal $id 'KILL' }
    static [string] Identity([IO.FileStream]$file) {
        return stat -L -c '%d-%i' "/proc/$global:PID/fd/$($file.SafeFileHandle.DangerousGetHandle())"
    }
    static [int[]] Holders([string[]]$files) {
        $folders = foreach ($id in Get-RealIds) { "/proc/$id/fd" }
        $links = /bin/sh -c "find $folders -type l -printf '%h %l\n' 2>/dev/null"
        return @($links | Where-Object { $_.Split(' ', 2)[1] -in $files } | ForEach-Object { $_.Split('/')[2] } | Select-Object -Unique)
    }
}
[ChaosNative]
