"""Plays cmd.exe and the task scheduler: the only program that it knows is powershell.exe."""

import base64
import os
import re
import signal
import subprocess
import time
from contextlib import suppress

LONGEST_LINE = 8191
NO_STAND_INS = 97
# Stop-Process and Restart-Computer are real on Linux, so nothing may run without the stand-ins.
_PRELUDE = f"""try {{ . "$env:STANDIN/windows.ps1" }} catch {{ [Console]::Error.WriteLine("$_") }}
if (-not $StandInsLoaded) {{ exit {NO_STAND_INS} }}
"""
_ENCODED = re.compile(
    r"powershell\.exe -NoProfile -NonInteractive (?:-InputFormat None )?-EncodedCommand (\S+)"
)


def environment(folder):
    return {
        "STANDIN": str(folder),
        "PATH": f"{folder}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
        "HOME": f"{folder}/home",
        "LANG": "C.UTF-8",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "DOTNET_EnableDiagnostics": "0",
        "DOTNET_EnableWriteXorExecute": "0",  # with the next, a fifth less CPU time
        "DOTNET_TieredPGO": "0",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    }


class Shell:
    def __init__(self, machine, pwsh):
        self.machine = machine
        self._pwsh = pwsh
        self._children = []

    def start(self, line):
        if len(line) > LONGEST_LINE:
            return self.start_script("[Console]::Error.WriteLine('The command line is too long.'); exit 1")
        if encoded := _ENCODED.fullmatch(line):
            return self._start_command(base64.b64decode(encoded[1]).decode("utf-16-le"))
        return self.start_script("[Console]::Error.WriteLine('Not recognized as a command.'); exit 1")

    def _start_command(self, script):
        return self.start_script(script)

    def start_script(self, script, streams=subprocess.PIPE):
        encoded = base64.b64encode((_PRELUDE + script).encode("utf-16-le")).decode()
        child = self._spawn(
            ["-NoProfile", "-NonInteractive", "-EncodedCommand", encoded],
            stdin=streams,
            stdout=streams,
            stderr=streams,
            start_new_session=True,
        )
        self._children = [*(other for other in self._children if other.poll() is None), child]
        return child

    def _spawn(self, words, **options):
        folder, account = self.machine.folder, self.machine.account
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []} if account else {}
        return subprocess.Popen(
            [self._pwsh, *words], env=environment(folder), cwd=folder, **identity, **options
        )

    @property
    def is_up(self):
        return not self.machine.path("down").exists()

    def run_scheduled_tasks(self):
        while True:
            time.sleep(0.1)
            with suppress(OSError, ValueError):  # a task can be half written, or go at any moment
                self._tick()

    def _tick(self):
        for due in self.machine.path("tasks").glob("*.due"):
            if self.is_up and float(due.read_text()) <= time.time():
                script = due.with_suffix(".task").read_text().partition(" -File ")[2].strip()
                due.unlink()
                self.start_script(f"& '{script}'", subprocess.DEVNULL)

    def close(self):
        for child in self._children:
            end(child)


def end(child):
    if child.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
