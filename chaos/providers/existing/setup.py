"""Installs and configures HTCondor on a host for one case. How to put it back is journaled first."""

import re
from functools import partial
from pathlib import Path

from chaos.hosts.base import Action, Undo
from chaos.hosts.linux import LinuxHost
from chaos.hosts.windows import WindowsHost
from chaos.model.errors import PoolError
from chaos.pool import drop_in
from chaos.pool.journal import Journal
from chaos.providers.existing.reach import Remote

SETUP = "setup"
_STOP = Action("stop_condor", {})
_KNOWN_HOSTS = f"{LinuxHost.state_root}/known_hosts"
_SYNC = Action("sync", {})
_SHOW_HIVE_FAILURES = "STARTER_DEBUG = $(STARTER_DEBUG) D_FULLDEBUG"
"""At any lower level, a starter doesn't log that it couldn't unload or delete a profile."""
_WAY_IN = "shared_port"


def _close_the_way_in(host: WindowsHost) -> list[Action]:
    return [host.unblock_ports(_WAY_IN)] if host.has_firewall() else []


def _right_to_command(login: str) -> list[str]:
    """The MSI gives it only to Administrator and to whoever ran it. A list can't hold a name with a space."""
    listable = re.fullmatch(r"[\w.-]+", login, re.ASCII)
    return [f"ALLOW_ADMINISTRATOR = $(ALLOW_ADMINISTRATOR) {login}@*"] if listable else []


def _promise(journal: Journal, remote: Remote, what: str, *actions: Action) -> None:
    journal.promise(f"{SETUP} {remote.name} {what}", [Undo(remote.name, action) for action in actions])


def _linux_files(remote: Remote) -> tuple[str, str]:
    """Where our configuration and our token go."""
    host, node = remote.host, remote.node
    node.facts = host.facts()
    tokens = node.setting("SEC_TOKEN_SYSTEM_DIRECTORY")
    return drop_in.config_path(node, "zzzz-htcondor-chaos"), host.path(tokens, "htcondor-chaos")


def promise_put_back(remote: Remote, journal: Journal) -> None:
    """For a run whose own journal is lost. An installation stays, since it may not have been ours."""
    host = remote.host
    if isinstance(host, WindowsHost):
        if host.service_state() is not None:
            undo = (host.put_back(), *_close_the_way_in(host), host.restart_condor())
            _promise(journal, remote, "config", *undo)
    elif host.read((files := _linux_files(remote))[0]) is not None:
        _promise(
            journal, remote, "config", _STOP, *map(host.remove, (*files, _KNOWN_HOSTS)), host.start_condor()
        )


def set_up(
    remote: Remote, journal: Journal, manager: str | None, config: str, token: str | None, *, start: str = ""
) -> None:
    """`start` narrows the START expression."""
    promise = partial(_promise, journal, remote)
    host, spec = remote.host, remote.spec
    first, last = manager and f"CONDOR_HOST = {manager}", start and f"START = {start} && ($(START:true))"
    text = "\n".join(filter(None, [first, config, spec.config, last]))
    if isinstance(host, WindowsHost):
        if (state := host.service_state()) is None:
            if not spec.installs:
                raise PoolError(
                    f"{host.name}: HTCondor isn't installed. Install it, or set msi in the pool file."
                )
            promise("install", host.uninstall())
            host.install(Path(spec.msi) if spec.msi else str(spec.msi_on_host), str(manager))
        as_it_was = host.restart_condor() if state in ("Running", "StartPending") else host.stop_condor()
        closing = _close_the_way_in(host)
        promise("config", host.put_back(), *closing, as_it_was)
        host.configure("\n".join([_SHOW_HIVE_FAILURES, text, *_right_to_command(host.login())]), token)
        if closing:
            host.perform(host.admit_pool(_WAY_IN))
        host.perform(host.restart_condor())
        return
    config_file, token_file = _linux_files(remote)
    if manager and token:  # or the daemons would note our pool in the site's own file
        text = f"SEC_SYSTEM_KNOWN_HOSTS = {_KNOWN_HOSTS}\n{text}"
    files = {config_file: (text, 0o644)} | ({token_file: (token, 0o600)} if token else {})
    again = [host.start_condor()] if remote.node.daemons("master") else []
    removals = [action for path in files for action in drop_in.removal(host, path)]
    promise("config", _STOP, *removals, host.remove(_KNOWN_HOSTS), _SYNC, *again)
    for path, (content, mode) in files.items():
        host.write(path, f"{content.strip()}\n".encode(), mode=mode)
    drop_in.require_in_force(remote.node, config_file, text)
    host.perform(_STOP)
    host.perform(_SYNC)  # the files have to outlast a loss of power
    host.perform(host.start_condor())
