"""Starts a stand-in for a test, and makes hosts that talk to it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from chaos.hosts.windows import WindowsHost
from chaos.transports.ssh import SshSettings, SshTransport
from chaos.transports.winrm import WinRmSettings, WinRmTransport
from tests.needs import require

from .machine import USER, Machine

_WINDOWS_TESTS = Path(__file__).parents[1]


def powershell():
    """The path of pwsh. Without one the test is skipped, or in CI fails."""
    tools = _WINDOWS_TESTS.parents[2] / ".tools/powershell/bin"
    found = shutil.which("pwsh") or shutil.which("pwsh", path=tools)
    require(found, "needs PowerShell: put pwsh on PATH, or run tests/hosts/windows/get_powershell.sh")
    return found


@cache
def _unprivileged_powershell():
    """Root's tests run it as nobody, who may not get into a checkout under /root."""
    pwsh = Path(powershell()).resolve()
    if os.geteuid() != 0 or all(folder.stat().st_mode & 0o001 for folder in pwsh.parents):
        return pwsh, None
    copy = tempfile.TemporaryDirectory(prefix="standin-pwsh-")
    os.chmod(copy.name, 0o755)
    prefix = pwsh.parents[1] if pwsh.parent.name == "bin" else pwsh.parent
    shutil.copytree(prefix, copy.name, symlinks=True, dirs_exist_ok=True)
    return Path(copy.name, pwsh.relative_to(prefix)), copy


class StandIn:
    def __init__(self, machine, password, told):
        self.machine = machine
        self.pwsh = _unprivileged_powershell()[0]
        known_hosts = machine.put("known_hosts", f"[127.0.0.1]:{told['ssh']} {told['host_key']}\n")
        self.winrm = WinRmSettings("127.0.0.1", USER, password, port=told["winrm"])
        self.ssh = SshSettings(
            "127.0.0.1",
            told["ssh"],
            USER,
            password=password,
            agent=False,
            known_hosts=known_hosts,
            config_file=Path(os.devnull),
            windows=True,
        )

    def transport(self, kind="winrm", **changes):
        if kind == "winrm":
            return WinRmTransport("win1", replace(self.winrm, **changes))
        return SshTransport("win1", replace(self.ssh, **changes))

    def entry(self, kind="winrm", **changes):
        """Its table in a pool file."""
        password = self.machine.put("password", self.winrm.password)
        password.chmod(0o600)
        entry = {"name": "win1", "address": "127.0.0.1", "os": "windows", "transport": kind, "user": USER}
        entry |= {"port": getattr(self, kind).port, "password": {"file": str(password)}}
        if kind == "ssh":
            empty = str(self.machine.put("ssh_config", ""))
            entry |= {"agent": False, "known_hosts": str(self.ssh.known_hosts), "ssh_config": empty}
        return entry | changes

    def host(self, kind="winrm", **changes):
        return WindowsHost(self.transport(kind, **changes))


@contextmanager
def stand_in(*options, container=None):
    """Not under pytest's own temporary folder, which only its owner may enter."""
    password = secrets.token_hex(12)
    pwsh, _ = _unprivileged_powershell()
    options = [*options, *(["--container", container] if container else [])]
    with (
        tempfile.TemporaryDirectory(prefix="standin-") as folder,
        subprocess.Popen(
            [sys.executable, "-m", "standin", folder, "--pwsh", pwsh, *options],
            cwd=_WINDOWS_TESTS,
            env={**os.environ, "STANDIN_PASSWORD": password},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as server,
    ):
        machine = Machine(folder, real_node=bool(container))
        yield StandIn(machine, password, json.loads(server.stdout.readline()))
