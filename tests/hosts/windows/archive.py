"""Packs what is needed to mend an acceptance run that failed."""

import platform
import subprocess
import tarfile
from contextlib import contextmanager
from importlib.metadata import distributions

from chaos.hosts import windows_scripts
from chaos.hosts.base import Action
from chaos.logs.secrets import redact_text
from chaos.model.errors import ChaosError
from chaos.pool.power import PowerState
from chaos.providers.existing.reach import Remote
from chaos.providers.spec import load_pool
from chaos.transports import windows_line
from tests.command import COMMAND, ROOT

_EVENTS = "| Format-List TimeCreated, Id, ProviderName, Message"
# These go around the harness's own scripts, which may be what is broken.
_QUESTIONS = {
    "versions": "$PSVersionTable; $ExecutionContext.SessionState.LanguageMode; Get-Culture; "
    "Get-CimInstance Win32_OperatingSystem | Format-List Caption, Version, LastBootUpTime, LocalDateTime",
    "login": "whoami.exe /all",
    "service": "sc.exe qc condor; sc.exe query condor",
    "firewall": "Get-NetFirewallProfile | Format-List Name, Enabled, DefaultInboundAction; "
    "Get-NetFirewallRule -DisplayName *condor* | Format-List DisplayName, Enabled, Direction, Action",
    "tasks": "Get-ScheduledTask -TaskName htcondor-chaos-* | Format-List TaskName, State",
    "profile service": "Get-WinEvent -MaxEvents 200 -ProviderName 'Microsoft-Windows-User Profiles Service' "
    + _EVENTS,
    "crashes": f"Get-WinEvent -MaxEvents 20 -ProviderName 'Application Error' {_EVENTS}",
    "installer": f"Get-WinEvent -MaxEvents 20 -ProviderName MsiInstaller {_EVENTS}",
}
_PROBES = ("now", "service_state", "processes", "profiles")
_SECONDS = 90


def _output(*argv):
    try:
        done = subprocess.run(argv, capture_output=True, text=True, timeout=600, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{error}\n"
    return done.stdout + done.stderr


def _about_here():
    packages = sorted(f"{package.name} {package.version}\n" for package in distributions())
    commit = _output("git", "-C", ROOT, "describe", "--always", "--dirty")
    return "".join([f"{platform.platform()}\nPython {platform.python_version()}\ncommit {commit}", *packages])


def _answers(transport):
    for title, script in _QUESTIONS.items():
        told = transport.run(windows_line.powershell(script, "-InputFormat", "None"), timeout=_SECONDS)
        yield f"== {title}\n{(told.stdout + told.stderr).decode(errors='replace')}\n"
    answers = windows_scripts.perform(transport, [Action(op, {}) for op in _PROBES], _SECONDS)
    yield from (f"== the harness's {answer['op']}\n{answer}\n" for answer in answers)


@contextmanager
def _switched_on(remote):
    """Teardown switches off a VM that the run had started."""
    if remote.power_state() is not PowerState.OFF:
        yield
        return
    remote.node.switch.start()
    try:
        remote.await_boot(just_started=True)
        yield
    finally:
        remote.node.switch.stop()


def _about_node(spec):
    """What it answers, until it stops answering."""
    remote = Remote(spec)
    try:
        with _switched_on(remote):
            yield from _answers(remote.host.transport)
    except ChaosError as error:
        yield f"== no more answers\n{error}\n"
    finally:
        remote.disconnect()


def pack(folder, pool, verdict):
    """Adds to the run's folder, and returns its archive."""
    (added := folder / "acceptance").mkdir()
    texts = {
        "verdict": verdict,
        "harness": _about_here(),
        "doctor": _output(*COMMAND, "doctor", "--pool", pool),
        "audit": _output(*COMMAND, "audit", "--pool", pool, "--wait", "0", "--save", added / "audit"),
    }
    for spec in load_pool(pool).hosts:
        if spec.os == "windows":
            texts[f"node-{spec.name}"] = "".join(_about_node(spec))
    for name, text in texts.items():
        (added / f"{name}.txt").write_text(redact_text(text))
    path = folder.with_name(f"{folder.name}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        archive.add(folder, folder.name)
    return path
