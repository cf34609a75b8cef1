"""What the harness's own workloads share: the job in remote/, and its submit description."""

import hashlib
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from chaos.condor.classads import quote
from chaos.model.errors import InputError, nearest
from chaos.scenario.changes import PoolChange
from chaos.workloads.base import SYSTEMS, Site, Workload

JOB = "job.py"
EVENT_LOG = "events.log"
INPUT = "input.data"
_MEBIBYTE = 1 << 20
_PROGRAMS = {"linux": (JOB,), "windows": ("job.bat", "job.ps1")}
"""The executable, and what is transferred with it."""
_MAY_SHARE = ("vanilla", "parallel", "dag")
_MEMORY = {"linux": 32, "windows": 128}


def _placement(site: Site) -> str:
    """Requirements for the site's machines. The gate exists only on the pool file's nodes."""
    ours = f"member(TARGET.Machine, {{{', '.join(map(quote, site.machines))}}})"
    if site.os == "linux":
        return ours
    # Unless both are named, condor_submit asks for the access point's own.
    return f'{ours} && TARGET.OpSys == "WINDOWS" && TARGET.Arch =!= undefined'


@dataclass(frozen=True)
class GatedWorkload(Workload):
    """What the harness's own workloads share. Their jobs wait at the gate, and keep their own records."""

    _: KW_ONLY
    duration: float = 0
    """Pool seconds that each job works for, once the gate is open."""
    input_size: int = 1024
    """The bytes of each job's input file, up to 64 MiB."""
    output_size: int = 1024
    """The bytes of each job's output, up to 1 GiB."""
    exit_code: int = 0
    """Anything but 0 fails the case, which shows that the checks are awake."""
    load_profile: bool = False
    """Windows only. Each job gets a profile, marks it, and records whether an earlier job had."""
    system: str = ""
    """`linux` or `windows`. In a pool with both, the default is Linux unless `load_profile` is set."""
    submit: Mapping[str, str] = field(default_factory=dict)
    """More submit commands. `requirements` is added to the harness's own."""
    shared: bool = False
    """The jobs transfer nothing. They work in their folder on the shared file system, as their owner."""

    program: ClassVar[str] = ""
    """One in remote/ that does more than job.py, and then calls it."""
    linux_only: ClassVar[bool] = False
    limits: ClassVar[Mapping[str, tuple[int, int]]] = {
        "jobs": (1, 100_000),
        "ranks": (1, 1000),
        "procs": (1, 100),
        "retries": (0, 100),
        "checkpoints": (1, 100),
        "max_materialize": (0, 100_000),
        "duration": (0, 7 * 86400),
        "input_size": (0, 64 * _MEBIBYTE),
        "output_size": (0, 1024 * _MEBIBYTE),
        "exit_code": (0, 255),
    }

    def __post_init__(self) -> None:
        for name in (item.name for item in fields(self) if item.name in self.limits):
            (least, most), value = self.limits[name], getattr(self, name)
            number = isinstance(value, int | float if name == "duration" else int)
            if not number or not least <= value <= most:
                raise InputError(f"{name} should be a number from {least} to {most}, not {value!r}")
        if any("\n" in f"{key}{value}" for key, value in self.submit.items()):
            raise InputError("a submit command can't hold a line break")
        if self.system not in ("", *SYSTEMS):
            raise InputError(f"there is no system {self.system!r}. {nearest(str(self.system), SYSTEMS)}")
        if self.linux_only and (self.load_profile or self.system == "windows"):
            raise InputError(f"{self.kind} is for Linux, so it can't go with load_profile or system=windows")
        if self.shared and (self.load_profile or self.system == "windows" or self.kind not in _MAY_SHARE):
            raise InputError(f"shared is for these workloads, on Linux: {', '.join(_MAY_SHARE)}")
        if self.load_profile and self.system == "linux":
            raise InputError("load_profile is for Windows, so it can't go with system=linux")

    @property
    def systems(self) -> Sequence[str]:
        if self.system or self.linux_only or self.shared:
            return (self.system or "linux",)
        return ("windows",) if self.load_profile else SYSTEMS

    def change(self) -> PoolChange:
        return PoolChange(shared_file_system=self.shared or None)

    def __str__(self) -> str:
        own = (
            item.name for item in fields(self) if not item.kw_only or getattr(self, item.name) != item.default
        )
        shown = ", ".join(f"{name}={getattr(self, name)}" for name in own if getattr(self, name))
        return f"{self.kind}({shown})"

    def with_commands(self, commands: Mapping[str, str]) -> Self:
        """With a site's submit commands, under its own. Both requirements have to hold."""
        own = {key if "." in key else key.lower(): value for key, value in self.submit.items()}
        both = {**commands, **own}
        if "requirements" in commands.keys() & own.keys():
            both["requirements"] = f"({commands['requirements']}) && ({own['requirements']})"
        return replace(self, submit=both)

    def arguments(self, words: str) -> str:
        """`words` are those of job.py."""
        return words

    def more_commands(self, site: Site) -> Mapping[str, Any]:
        """What a kind of job adds to the submit description, or sets otherwise."""
        return {}

    def _input(self, site: Site) -> bytes:
        return random.Random(site.tag).randbytes(self.input_size)

    def files(self, site: Site) -> dict[str, bytes]:
        programs = {
            name: (Path(__file__).parent / "remote" / name).read_bytes() for name in _PROGRAMS[site.os]
        }
        if site.os == "windows":
            programs = {name: b"\r\n".join([*text.splitlines(), b""]) for name, text in programs.items()}
        if self.program:
            programs[self.program] = (Path(__file__).parent / "remote" / self.program).read_bytes()
        return programs | {INPUT: self._input(site)}

    def tokens(self, site: Site, tasks: Iterable[str]) -> dict[str, str]:
        data = self._input(site)
        return {task: hashlib.sha256(f"{site.tag}:{task}:".encode() + data).hexdigest() for task in tasks}

    def description(
        self, site: Site, task: str, *, gate: str, queue: int, options: str = "", more: Mapping[str, Any]
    ) -> bytes:
        """`task` and `gate` may be macros."""
        commands = self._commands(site, task, gate=gate, options=options, more=more)
        return "".join(
            [*(f"{key} = {value}\n" for key, value in commands.items()), f"queue {queue}\n"]
        ).encode()

    def _commands(
        self, site: Site, task: str, *, gate: str, options: str = "", more: Mapping[str, Any]
    ) -> dict[str, Any]:
        executable, *scripts = (self.program, JOB) if self.program else _PROGRAMS[site.os]
        if self.load_profile:
            options = f"marker=1 {options}"
        arguments = (
            f"{site.run_folder} {task} $(Cluster).$(Process) {site.tag} gate={gate} seconds={self.duration} "
            f"input={INPUT} output={self.output_size} status={self.exit_code} {options}"
        )
        commands = {
            "executable": executable,
            "arguments": f'"{self.arguments(arguments.strip())}"',
            "output": f"{task}.out",
            "error": f"{task}.err",
            "log": EVENT_LOG,
            "should_transfer_files": "YES",
            "transfer_input_files": ", ".join([*scripts, INPUT]),
            "transfer_output_files": '""',
            "request_memory": _MEMORY[site.os] + 2 * self.input_size // _MEBIBYTE,
            "request_disk": 1024 + (self.input_size + self.output_size) // 1024,
            "My.ChaosTag": quote(site.tag),
            "My.ChaosGated": f"{gate} == 1",
        }
        if self.shared:
            commands["should_transfer_files"] = "NO"
            del commands["transfer_input_files"], commands["transfer_output_files"]
        if self.load_profile:
            # The starter loads no profile for a job that runs as its owner.
            commands |= {"load_profile": "true", "run_as_owner": "false"}
        commands |= {**more, **self.more_commands(site)} | {
            key.lower() if "." not in key else key: value for key, value in self.submit.items()
        }
        commands["requirements"] = f"{_placement(site)} && ({commands.get('requirements', 'true')})"
        return commands
