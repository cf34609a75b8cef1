"""The shell of a real node. PowerShell is root, but only in the container, where it may end any process."""

import base64
import io
import os
import queue
import subprocess
import threading
import time
from contextlib import suppress

from .shell import Shell, environment


class ContainerShell(Shell):
    def __init__(self, machine, container):
        super().__init__(machine, "/standin/pwsh")
        self._container = container
        self._idle = queue.LifoQueue()

    def _inside(self, *argv):
        settings = (f"--env={name}={value}" for name, value in environment("/standin").items())
        return ["docker", "exec", "--interactive", "--workdir=/standin", *settings, self._container, *argv]

    def _spawn(self, words, **options):
        return subprocess.Popen(self._inside(self._pwsh, *words), **options)

    def _start_command(self, script):
        with suppress(queue.Empty):
            while (worker := self._idle.get_nowait()).poll() is not None:
                pass
            return _WarmCommand(worker, script, self._idle)
        return _WarmCommand(self.start_script(". /standin/warm.ps1"), script, self._idle)

    def _tick(self):
        super()._tick()
        due = self.machine.path("reboot.due")
        if due.exists() and float(due.read_text()) <= time.time():
            due.replace(self.machine.path("down"))  # until boot.sh removes it
            # No daemon is given time to exit.
            for argv in (["docker", "restart", "-t", "0", self._container], self._inside("booted")):
                subprocess.run(argv, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


class _WarmCommand:
    """As much of a Popen as the endpoints use, for one command in warm.ps1. It runs once its input ends."""

    def __init__(self, worker, script, idle):
        self.pid, self.stderr = worker.pid, io.BytesIO()
        (given, giving), (said, saying) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(giving, "wb"), os.fdopen(said, "rb")
        self._status = None
        self._thread = threading.Thread(
            target=self._relay, args=(worker, script, given, saying, idle), daemon=True
        )
        self._thread.start()

    def _relay(self, worker, script, given, saying, idle):
        with suppress(BrokenPipeError), open(given, "rb") as source, open(saying, "wb") as output:
            worker.stdin.write(b" ".join(map(base64.b64encode, (script.encode(), source.read()))) + b"\n")
            worker.stdin.flush()
            for line in worker.stdout:
                if line == b"<done>\n":
                    self._status = 0
                    idle.put(worker)
                    return
                output.write(line)
        self._status = self._status or 1

    def poll(self):
        return self._status

    def wait(self):
        self._thread.join(10)  # its input may never end
        return self._status
