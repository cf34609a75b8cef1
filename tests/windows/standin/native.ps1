# The Linux twin of the harness's native.cs.
class ChaosNative {
    static [void] Suspend([int]$id) { Send-StandInSignal $id 'STOP' }
    static [void] Resume([int]$id) { Send-StandInSignal $id 'CONT' }
    static [void] Crash([int]$id) { Send-StandInSignal $id 'SEGV' }
    static [string] Identity([IO.FileStream]$file) {
        return stat -L -c '%d-%i' "/proc/$global:PID/fd/$($file.SafeFileHandle.DangerousGetHandle())"
    }
    static [int[]] Holders([string[]]$files) {
        return @(Get-RealIds | Where-Object {
            $open = /bin/sh -c "readlink /proc/$_/fd/* 2>/dev/null"
            $open | Where-Object { $_ -in $files }
        })
    }
}
[ChaosNative]
