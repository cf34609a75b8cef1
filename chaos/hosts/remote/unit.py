"""Runs the master as systemd runs the image's condor.service. A container has no systemd.

    unit.py serve             stays, and is the master's parent
    unit.py [OPTIONS] VERB    asks it: show, start, restart, stop or reset-failed, as systemctl takes them
    unit.py check             fails with the reason if the unit is missing or asks for more than this does

It keeps to ExecStart, KillMode=mixed, KillSignal, TimeoutStopSec, Restart, RestartSec and WatchdogSec.
"""

import contextlib
import glob
import os
import re
import resource
import select
import shlex
import signal
import socket
import subprocess
import sys
import time
from typing import Dict, List, Optional

FOLDERS = ("/etc/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system")
CONTROL, NOTIFY = "/run/condor-unit.control", "/run/condor-unit.notify"
UNITS = {"ms": 0.001, "mse": 0.001, "": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hou": 3600}
CLEAN = (0, -signal.SIGHUP, -signal.SIGINT, -signal.SIGTERM, -signal.SIGPIPE)
# Stands in for the unit's cgroup. Every descendant inherits this limit, and the kernel no longer applies it.
RLIMIT_LOCKS, MARK = 10, 2147480964


def seconds(span: str) -> float:
    if span in ("infinity", "0"):
        return float("inf")
    parts = re.findall(r"([\d.]+)\s*([a-z]*)", span)
    return sum(float(n) * UNITS[unit[:3]] for n, unit in parts)


def read_unit() -> Dict[str, str]:
    """With its drop-ins, which a site may bring."""
    files = [name for name in (one + "/condor.service" for one in FOLDERS) if os.path.exists(name)][:1]
    if not files:
        sys.exit("the image has no condor.service")
    unit = {"KillSignal": "SIGTERM", "TimeoutStopSec": "90", "Restart": "no", "RestartSec": "100ms"}
    for name in files + sorted(glob.glob(FOLDERS[0] + "/condor.service.d/*.conf")):
        with open(name) as file:
            unit.update(re.findall(r"(?m)^(\w+)[ \t]*=[ \t]*(.*?)[ \t]*$", file.read()))
    if unit.get("KillMode") != "mixed" or unit["Restart"] not in ("no", "on-failure", "always"):
        sys.exit("its condor.service has a KillMode or Restart that the packaged one hasn't")
    return unit


def members() -> List[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open("/proc/{}/limits".format(pid)) as limits:
            if re.search(r"Max file locks +{} ".format(MARK), limits.read()):
                found.append(int(pid))
    return found


class Service:
    """`state` is systemd's SubState. Each state but `dead` and `failed` ends at `deadline`, at the latest."""

    def __init__(self) -> None:
        self.unit: Dict[str, str] = {}
        self.master: Optional[subprocess.Popen[bytes]] = None
        self.state, self.result, self.deadline = "dead", "success", float("inf")
        self.asked = ""

    def enter(self, state: str, timer: Optional[str] = None) -> None:
        self.state, self.deadline = state, time.monotonic() + seconds(self.unit.get(timer or "", "0"))

    def start(self) -> None:
        self.unit, self.result, self.asked = read_unit(), "success", ""
        environment = dict(os.environ, NOTIFY_SOCKET=NOTIFY)
        watchdog = seconds(self.unit.get("WatchdogSec", "0"))
        if watchdog < float("inf"):
            environment["WATCHDOG_USEC"] = str(int(watchdog * 1e6))

        def prepare() -> None:
            resource.setrlimit(RLIMIT_LOCKS, (MARK, MARK))
            for number in (signal.SIGINT, signal.SIGQUIT):  # a shell's background job ignores them
                signal.signal(number, signal.SIG_DFL)

        with open("/var/tmp/condor_master.out", "w") as output:
            self.master = subprocess.Popen(
                shlex.split(self.unit["ExecStart"]),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=prepare,  # noqa: PLW1509
            )
        self.enter("running", "WatchdogSec")

    def stop(self, number: int) -> None:
        assert self.master
        self.master.send_signal(number)
        self.master.send_signal(signal.SIGCONT)
        self.enter("stop", "TimeoutStopSec")

    def sweep(self, late: bool) -> None:
        """A process that cgroup v1 has frozen doesn't die, and systemd goes on without it."""
        left = members()
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        if left and not late:
            return
        failed = self.result != "success"
        if self.asked == "restart":
            self.start()
        elif not self.asked and self.unit["Restart"] in ("always", "on-failure" if failed else ""):
            self.enter("auto-restart", "RestartSec")
        else:
            self.enter("failed" if failed else "dead")

    def advance(self) -> None:
        late = time.monotonic() >= self.deadline
        if self.master and self.master.poll() is not None:
            if self.result == "success" and self.master.returncode not in CLEAN:
                self.result = "signal" if self.master.returncode < 0 else "exit-code"
            self.master = None
            self.enter("final-sigkill", "TimeoutStopSec")
            self.sweep(late=False)
        elif self.state == "final-sigkill":
            self.sweep(late)
        elif late and self.state == "running":
            self.result = "watchdog"
            self.stop(signal.SIGABRT)
        elif late and self.state == "stop":
            self.result = "timeout" if self.result == "success" else self.result
            self.stop(signal.SIGKILL)
        elif late and self.state == "auto-restart":
            self.start()

    def obey(self, verb: str) -> str:
        at_rest = self.state in ("dead", "failed", "auto-restart")
        if verb in ("start", "restart") and at_rest:
            self.start()
        elif (verb, self.state) in (("stop", "auto-restart"), ("reset-failed", "failed")):
            self.enter("dead")
        elif verb in ("stop", "restart") and not at_rest:
            self.asked = verb
            if self.state == "running":
                self.stop(getattr(signal, self.unit["KillSignal"]))
        active = {"running": "active", "dead": "inactive", "failed": "failed", "auto-restart": "activating"}
        return "LoadState=loaded\nActiveState={}\nSubState={}\nResult={}\n".format(
            active.get(self.state, "deactivating"), self.state, self.result
        )


def bound(path: str, kind: int) -> socket.socket:
    made = socket.socket(socket.AF_UNIX, kind)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    made.bind(path)
    return made


def serve() -> None:
    service, (woken, waker) = Service(), socket.socketpair()
    waker.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker.fileno())
    notify, control = bound(NOTIFY, socket.SOCK_DGRAM), bound(CONTROL, socket.SOCK_STREAM)
    os.chmod(NOTIFY, 0o666)  # the master sends as the condor account
    control.listen()
    if os.fork():  # the caller goes on once it listens
        return
    while True:
        longest = 0.2 if service.state == "final-sigkill" else 60
        began = time.monotonic()
        wait = max(0, min(service.deadline - began, longest))
        ready = select.select([woken, notify, control], [], [], wait)[0]
        # The node was paused. A suspended machine's timers stand still, and a container's don't.
        service.deadline += max(0, time.monotonic() - began - wait - 1)
        if woken in ready:
            woken.recv(4096)
        if notify in ready and b"WATCHDOG=1" in notify.recv(4096) and service.state == "running":
            service.enter("running", "WatchdogSec")
        service.advance()
        if control in ready:
            with contextlib.suppress(OSError), control.accept()[0] as caller:
                caller.sendall(service.obey(caller.recv(64).decode()).encode())


def main() -> None:
    verb = next(word for word in sys.argv[1:] if not word.startswith("-"))
    if verb == "serve":
        serve()
    elif verb == "check":
        read_unit()
    else:
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(CONTROL)
            server.sendall(verb.encode())
            sys.stdout.write(server.recv(4096).decode())


if __name__ == "__main__":
    main()
