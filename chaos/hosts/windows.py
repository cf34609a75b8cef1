"""A Windows node, over any transport. It needs PowerShell 5.1 and an administrator's login.

The scripts have run in PowerShell 7 on Linux, with stand-ins for Windows. They have not met real Windows.
Each call starts a PowerShell, so expect about a second for one.
"""

import base64
import contextlib
import hashlib
import ipaddress
import json
import ntpath
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from chaos.hosts import windows_probes, windows_profiles, windows_scripts
from chaos.hosts.base import CALL_SECONDS, Action, Host
from chaos.hosts.windows_probes import RUN_ACCOUNTS
from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.model.snapshot import Belonging, NodeState, Process, Scratch
from chaos.transports import windows_line
from chaos.transports.base import Transport

__all__ = ["RUN_ACCOUNTS", "WindowsHost"]

T = TypeVar("T")
_STOP_SECONDS = 120
_INSTALL_SECONDS = 600
_OWN_WAITS = {"hold_profile": 90, "release_profile": 20, "start_condor": 40, "restart_condor": 40}
"""How long these scripts may wait for Windows, on top of what any call is given."""
_UPLOAD_BYTES = 1 << 20
_OUR_OWN_PORTS = {22, 5985, 5986}


class WindowsHost(Host):
    """A method that returns an `Action` does nothing until that is performed, journaled or given to `expire`.

    Of the signals, KILL is TerminateProcess, and STOP and CONT suspend and resume every thread. SEGV ends the
    process with the status of an access violation, 0xC0000005: its parent sees a crash, but no handler runs
    and there is no dump. An expiry also fires when the node boots.
    """

    os = "windows"
    state_root = r"C:\ProgramData\htcondor-chaos"

    def __init__(self, transport: Transport) -> None:
        super().__init__(transport.name)
        self.transport = transport

    def call(self, op: str, args: Mapping[str, Any], *, timeout: float = CALL_SECONDS) -> Any:
        if op == "belongings":
            return self._belongings(self.call("profiles", {}, timeout=timeout), args["accounts"])
        if op == "remove_profiles":
            return windows_profiles.remove_of_run(self, args["tag"])
        if op == "remove_profile":
            return windows_profiles.remove_of_account(self, args["account"])
        if op == "batch":
            steps = [self._step(step["op"], step["args"]) for step in args["steps"]]
            return windows_scripts.perform(self.transport, steps, timeout)
        (answer,) = windows_scripts.perform(self.transport, [self._step(op, args)], timeout)
        return self._meaning(answer)

    def _batch(self, actions: Sequence[Action]) -> list[windows_scripts.Answer]:
        """Operations that are safe to repeat, in one PowerShell."""
        steps = [{"op": action.op, "args": action.args} for action in actions]
        return self.ask("batch", steps=steps) if steps else []

    def _meaning(self, answer: windows_scripts.Answer) -> Any:
        op, values = answer["op"], windows_scripts.values_of(self.name, answer)
        match op:
            case "scratch" | "list_files" | "holders" | "delete_profile":
                return values
            case "processes":
                return windows_probes.processes(self.name, values)
            case "attempts":
                return [self._record(text) for text in values]
            case "facts":
                return windows_probes.facts(self.name, values[0])
        if len(values) > 1:
            raise PoolError(f"{self.name}: {op} gave {len(values)} answers instead of one.")
        return values[0] if values else None

    def perform(self, action: Action) -> Any:
        waits = action.args.get("seconds", 0) + _OWN_WAITS.get(action.op, 0)
        return self.call(action.op, action.args, timeout=CALL_SECONDS + waits)

    def close(self) -> None:
        self.transport.close()

    def path(self, *parts: str) -> str:
        return "\\".join(parts).replace("/", "\\")

    def read_many(self, spans: Sequence[tuple[str, int, int]]) -> list[bytes | None]:
        reads = [
            Action("read", {"path": path, "offset": start, "limit": size}) for path, start, size in spans
        ]
        return [
            None if data is None else base64.b64decode(data)
            for data in map(self._meaning, self._batch(reads))
        ]

    def raw_survey(self, *, execute: Sequence[str], spool: Sequence[str]) -> list[windows_scripts.Answer]:
        """What the process, scratch and profile probes said, as JSON that nothing has interpreted."""
        folders = {"execute": [*execute], "spool": [*spool]}
        return self._batch([Action("processes", {}), Action("scratch", folders), Action("profiles", {})])

    def survey(self, *, execute: Sequence[str], spool: Sequence[str], accounts: str) -> tuple[NodeState, str]:
        """`processes`, `scratch` and `belongings` at once, and why the first that is unknown failed."""
        failures: list[str] = []

        def known(probe: Callable[[], T]) -> T | None:
            try:
                return probe()
            except PoolError as error:
                failures.append(str(error))
                return None

        if (answers := known(lambda: self.raw_survey(execute=execute, spool=spool))) is None:
            return NodeState(), failures[0]
        processes, scratch, profiles = answers
        state = NodeState(
            known(lambda: tuple(Process(**row) for row in self._meaning(processes))),
            known(lambda: tuple(Scratch(**row) for row in self._meaning(scratch))),
            known(
                lambda: tuple(Belonging(**row) for row in self._belongings(self._meaning(profiles), accounts))
            ),
        )
        return state, next(iter(failures), "")

    def stop_condor(self, seconds: float = _STOP_SECONDS) -> Action:
        return Action("stop_condor", {"seconds": seconds})

    def restart_condor(self, seconds: float = _STOP_SECONDS) -> Action:
        return Action("restart_condor", {"seconds": seconds})

    def service_state(self) -> str | None:
        """Running, Stopped, StartPending and so on. None if HTCondor isn't installed."""
        state: str | None = self.ask("service_state")
        return state

    def block_ports(self, name: str, addresses: Sequence[str], ports: Sequence[int] = (9618,)) -> Action:
        """TCP and UDP, both ways. Rules outlast a reboot, so give `unblock_ports` to `expire` first.

        Name this node's port and its peers'. Confirm the cut with `can_connect` before and after: group
        policy can ignore local rules, and Windows never filters loopback.
        """
        if not addresses or not ports:  # to Windows, none means all
            raise PoolError(f"{self.name}: a cut needs at least one address and one port.")
        if ours := _OUR_OWN_PORTS.intersection(ports):
            raise PoolError(f"{self.name}: blocking port {min(ours)} could lock the harness out.")
        return Action("block_ports", {"name": name, "addresses": [*map(_ip, addresses)], "ports": [*ports]})

    def unblock_ports(self, name: str) -> Action:
        return Action("unblock_ports", {"name": name})

    def has_firewall(self) -> bool:
        return bool(self.ask("has_firewall"))

    def admit_pool(self, name: str) -> Action:
        """Lets the shared port daemon accept connections, which HTCondor's own firewall rules leave out.

        `unblock_ports` undoes it.
        """
        program = self.facts().config.get("SHARED_PORT")
        if not program:
            raise PoolError(f"{self.name}: its configuration has no SHARED_PORT. Check its installation.")
        program = ntpath.normpath(program if program.lower().endswith(".exe") else f"{program}.exe")
        return Action("admit", {"name": name, "program": program})

    def login(self) -> str:
        """The account's name as HTCondor sees it, whatever the transport was told."""
        return str(self.ask("login"))

    def can_connect(self, address: str, port: int = 9618, seconds: float = 3) -> bool:
        return bool(self.ask("can_connect", address=_ip(address), port=port, seconds=seconds))

    def reboot(self) -> Action:
        """It begins 5 s later. The service starts about 2 minutes after boot, or with `start_condor`."""
        return Action("reboot", {})

    def shut_down(self) -> Action:
        """It begins 5 s later."""
        return Action("shut_down", {})

    def boot_time(self) -> float:
        """Moves a little when the clock is set, so take only a step of several seconds for a reboot."""
        return float(self.ask("boot_time"))

    def hold_profile(self, name: str, account: str, seconds: float) -> Action:
        """SYSTEM keeps the account's loaded profile open for at most `seconds`. Gives `pid` and `folder`."""
        return Action("hold_profile", {"name": name, "account": account, "lifetime": seconds})

    def release_profile(self, name: str) -> Action:
        return Action("release_profile", {"name": name})

    def remove_profile(self, account: str) -> Action:
        """Cleans up after an experiment. Refused for a loaded profile, and for any but a run account."""
        return Action("remove_profile", {"account": account})

    def remove_profiles(self, tag: str) -> Action:
        """Unloads and deletes the profiles that this run's jobs have used, and no others."""
        return Action("remove_profiles", {"tag": tag})

    def install(self, msi: Path | str, manager: str, *, folder: str = r"C:\Condor") -> None:
        """Install an execute node from a `Path` here, which is uploaded, or from a `str` path on the node.

        The MSI needs Microsoft's Visual C++ runtime to be there. Journal `uninstall` first.
        """
        for text in (str(msi) if isinstance(msi, str) else "", manager, folder):
            if re.search(r'["\x00-\x1f]', text):
                raise InputError(
                    f"{self.name}: {text!r} can't be passed to msiexec. Remove the quote or line end."
                )
        path, digest = self._upload(msi) if isinstance(msi, Path) else (msi, None)
        target = folder.rstrip("\\")
        properties = f'NEWPOOL=N RUNJOBS=A SUBMITJOBS=N POOLHOSTNAME="{manager}" INSTALLDIR="{target}"'
        given = {"msi": path, "sha256": digest, "properties": properties, "seconds": _INSTALL_SECONDS}
        self.perform(Action("install", {**given, "folder": target}))

    def uninstall(self) -> Action:
        """Does nothing to an HTCondor that `install` didn't put there."""
        return Action("uninstall", {"seconds": _INSTALL_SECONDS})

    def configure(self, text: str, token: str | None = None) -> None:
        """Add `text` to the file that HTCondor reads last, and give the daemons `token`.

        A second call replaces the first's text. Journal `put_back` first, and restart the service afterwards.
        This is no Action, so that the token can't end up in a journal.
        """
        config = self.facts().config
        files = [name.strip() for name in config.get("LOCAL_CONFIG_FILE", "").split(",") if name.strip()]
        if not files or files[-1].endswith("|"):
            raise PoolError(
                f"{self.name}: LOCAL_CONFIG_FILE doesn't end in a file to add to. Make it name one."
            )
        self._override("config", files[-1], "\r\n" + "\r\n".join(text.splitlines()) + "\r\n", secret=False)
        if token is not None:
            if not (folder := config.get("SEC_TOKEN_SYSTEM_DIRECTORY")):
                raise PoolError(
                    f"{self.name}: SEC_TOKEN_SYSTEM_DIRECTORY isn't set, so a token has no place."
                )
            self._override("token", self.path(folder, "htcondor-chaos"), token.strip() + "\n", secret=True)

    def put_back(self) -> Action:
        """Undoes `configure`, from copies on the node."""
        return Action("put_back", {})

    def _override(self, name: str, path: str, text: str, *, secret: bool) -> None:
        data = base64.b64encode(text.encode()).decode()
        self.ask("override", name=name, path=path, data=data, append=not secret, private=secret)

    def _upload(self, msi: Path) -> tuple[str, str]:
        try:
            data = msi.read_bytes()
        except OSError as error:
            raise InputError(f"{msi}: can't be read: {error.strerror}. Check the path.") from None
        for offset in range(0, max(1, len(data)), _UPLOAD_BYTES):
            block = base64.b64encode(data[offset : offset + _UPLOAD_BYTES]).decode()
            path = self.ask("write_at", name="condor.msi", offset=offset, data=block)
        return path, hashlib.sha256(data).hexdigest()

    def _step(self, op: str, args: Mapping[str, Any]) -> Action:
        """The operation as its script takes it."""
        if "name" in args and not re.fullmatch(r"\w[\w.-]{0,99}", args["name"], re.ASCII):
            raise PoolError(
                f"{self.name}: {args['name']!r} can't name a task or a rule. Use letters, digits and -."
            )
        if op == "run":
            if args.get("user"):
                raise Unsupported(f"{self.name}: a Windows node can't run a program as another account.")
            argv = args["argv"]
            args = {"program": argv[0], "line": windows_line.arguments_of(argv), "seconds": args["seconds"]}
        elif op == "expire":
            steps = [self._step(action["op"], action["args"]) for action in args["actions"]]
            args = {**_task(args["name"], steps), "seconds": args["seconds"]}
        elif op == "hold_profile":
            holder = Action("keep_open", {"name": args["name"], "seconds": args["lifetime"]})
            args = {**_task(args["name"], [holder]), "account": args["account"]}
        return Action(op, args)

    def _belongings(self, profiles: Mapping[str, Any], accounts: str) -> list[dict[str, Any]]:
        traces = windows_probes.traces(self.name, profiles, accounts)
        folders = sorted({trace.folder for trace in traces if trace.folder})
        rows: list[dict[str, Any]] = []
        with contextlib.suppress(PoolError):  # a hint, which mustn't cost the profiles that were seen
            rows = self.call("holders", {"folders": folders}) if folders else []
        # The kernel (pid 4) has every loaded hive open, so any other holder tells more.
        rows.sort(key=lambda row: row["pid"] != 4)
        holders = {row["folder"]: f"{row['name']} (pid {row['pid']})" for row in rows}
        return [
            {
                "kind": trace.kind,
                "name": trace.name,
                "account": trace.account,
                "holder": holders.get(trace.folder),
                "unused": not trace.in_use,
            }
            for trace in traces
        ]

    def _record(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError:
            raise PoolError(f"{self.name}: a job's record of its attempt isn't JSON.") from None


def _task(name: str, steps: Sequence[Action]) -> dict[str, str]:
    """A scheduled task that does `steps` and then removes itself."""
    steps = [*steps, Action("cancel_expiry", {"name": name})]
    return {
        "name": name,
        "program": windows_scripts.program(steps),
        "request": windows_scripts.request(steps),
    }


def _ip(address: str) -> str:
    try:
        return str(ipaddress.ip_address(address))
    except ValueError:
        raise PoolError(
            f"'{address}' isn't an IP address, and Windows Firewall takes no host names."
        ) from None
