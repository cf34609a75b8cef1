"""Installs and configures HTCondor on a host for one case. How to put it back is journaled first."""

import re
from pathlib import Path

from chaos.hosts.base import Action, Undo
from chaos.hosts.windows import WindowsHost
from chaos.pool.existing.reach import Remote
from chaos.pool.journal import Journal

SETUP = "setup"
_STOP = Action("stop_condor", {})


def set_up(remote: Remote, journal: Journal, manager: str | None, config: str, token: str | None) -> None:
    def promise(what: str, *actions: Action) -> None:
        journal.promise(f"{SETUP} {remote.name} {what}", [Undo(remote.name, action) for action in actions])

    host, spec = remote.host, remote.spec
    text = "\n".join(filter(None, [manager and f"CONDOR_HOST = {manager}", config, spec.config]))
    if isinstance(host, WindowsHost):
        state = host.service_state()
        if state is None and spec.installs:
            promise("install", host.uninstall())
            host.install(Path(spec.msi) if spec.msi else str(spec.msi_on_host), str(manager))
        promise(
            "config", host.put_back(), host.restart_condor() if state == "Running" else host.stop_condor()
        )
        host.configure(text, token)
        host.perform(host.restart_condor())
        return
    node = remote.node
    node.facts = host.facts()
    folder = re.split(r"\s*,\s*", node.setting("LOCAL_CONFIG_DIR").strip(" ,"))[-1]
    files = {host.path(folder, "zzzz-htcondor-chaos"): (text, 0o644)}
    if token:
        files[host.path(node.setting("SEC_TOKEN_SYSTEM_DIRECTORY"), "htcondor-chaos")] = (token, 0o600)
    again = [host.start_condor()] if node.daemons("master") else []
    promise("config", _STOP, *map(host.remove, files), *again)
    host.perform(_STOP)
    for path, (content, mode) in files.items():
        host.write(path, f"{content.strip()}\n".encode(), mode=mode)
    host.perform(host.start_condor())
