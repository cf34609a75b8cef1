"""Crash points: where a daemon changes something outside itself, their names, and `points.json`."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from chaos.model import stored
from chaos.model.errors import InputError, nearest
from chaos.model.topology import Role

POINTS_FILE = "points.json"
DAEMONS = (
    *("schedd", "shadow", "starter", "startd", "dagman"),
    *("master", "collector", "negotiator", "shared_port"),
)
FILE_CALLS = ("write", "flush", "fsync", "truncate", "rename", "link", "unlink", "mkdir", "rmdir")
CALLS = (*FILE_CALLS, "fork", "kill", "send")
_FLEETING = re.compile(
    r"""^/(tmp|run|sys|var/run|var/lock)/ | procd_pipe | \.lockc$ | /\.\w+_(address|classad|claim_id)
    | /\.\w+\.ad\b | /(known_hosts|transfer_history|ScheddRestartReport|shared_port_ad)""",
    re.VERBOSE,
)
_VARYING = re.compile(r"(?<=FS_XXX)\w+|\br[0-9a-f]{8}\b|\d+|[^\w.+-]", re.ASCII)
_PLUMBING = re.compile(
    r"""_?(condor|full|safe)_\w+ | main | dc_main | _start | rotate_file\w* | std::.* | .*\boperator.*
    | (Buf|Sock|SafeSock|Stream|_condorOutMsg|CreateProcessForkit|TimerManager|LogRecord|CondorThreads)::.*
    | ReliSock::(SndMsg::.*|end_of_message.*|put_bytes.*|prepare_for_nobuffering|finish_end_of_message)
    | DaemonCore::(Driver|Call\w+|Handle\w+|Service\w+)
    | (NamedPipe\w+|LocalClient|ProcFamilyClient)::.* | Flush(ClassAd)?Log | _?putClassAd\w*""",
    re.VERBOSE,
)
PASSED_OVER = f"^({''.join(_PLUMBING.pattern.split())}|.*[^[:alnum:]_:~].*|.{{151,}})$"
"""The functions that a name leaves out before its `in`, as a POSIX expression for the daemons."""
_RELAYS = re.compile(
    r"""Commit\w*Transaction\w* | Set\w*Attribute\w* | Daemon::\w*[cC]ommand\w* | DaemonCore::Create\w+
    | (ClassAdLog|SecMan|SecManStartCommand|Authentication|ReliSock|QmgrJobUpdater|Directory)::.*""",
    re.VERBOSE,
)
"""They pass on what their caller wants, and it is the caller that tells one point from the next."""
_FUNCTION = r"[\w:~]{1,150}"
_WRITTEN = re.compile(
    rf"""(?:(?P<build>[0-9a-f]{{4}})-(?P<id>[0-9a-f]{{8}})(?:\ |$))?
    (?:(?P<call>[a-z]+)(?:\ of\ (?P<file>[!-~]{{1,200}}))?(?:\ to\ (?P<peer>\w+))?
    (?:\ in\ (?P<inner>{_FUNCTION}))?(?:\ from\ (?P<caller>{_FUNCTION}))?
    (?:\ under\ (?P<outer>{_FUNCTION}))?)?""",
    re.VERBOSE | re.ASCII,
)


class Kind(StrEnum):
    """In the order in which a sweep tries them."""

    DURABLE = "durable write"
    PROCESS = "fork or signal"
    FLEETING = "lock or status file"
    MESSAGE = "message"


@dataclass(frozen=True)
class Point:
    id: str
    """Four digits for the build of HTCondor, and eight for the daemon, the call and its stack."""
    daemon: str
    call: str
    subject: str
    """At its first pass: the file's path, or the role of the peer."""
    stack: tuple[str, ...]
    """The exported functions, innermost first."""
    role: Role
    """Of the node that passed it first."""
    passes: int = 0
    passes_in_recovery: int = 0
    """Once an armed point had fired."""

    @property
    def kind(self) -> Kind:
        if self.call in FILE_CALLS:
            return Kind.FLEETING if _FLEETING.search(self.subject) else Kind.DURABLE
        return Kind.MESSAGE if self.call == "send" else Kind.PROCESS

    @property
    def _telling(self) -> Sequence[str]:
        plain = [name for name in self.stack if re.fullmatch(_FUNCTION, name, re.ASCII)]
        return [name for name in plain if not _PLUMBING.fullmatch(name)] or plain[:1]

    @property
    def function(self) -> str:
        """The innermost one that says what the call is for."""
        return next(iter(self._telling), "")

    @property
    def name(self) -> str:
        """Such as "fsync of job_queue.log in Transaction::Commit from Scheduler::add_shadow_rec"."""
        file = re.sub(r"\*+", "*", _VARYING.sub("*", posixpath.basename(self.subject.rstrip("/"))))[:200]
        own = self.function.partition("::")[0]
        callers = [name for name in self._telling if name.partition("::")[0] != own]
        callers = [name for name in callers if not _RELAYS.fullmatch(name)] or callers[-1:] or [""]
        outer = callers[-1] if callers[-1] != callers[0] else ""
        subject = "of" if self.call in FILE_CALLS else "to", file
        parts = (subject, ("in", self.function), ("from", callers[0]), ("under", outer))
        return " ".join([self.call, *(f"{word} {part}" for word, part in parts if part)])

    def __str__(self) -> str:
        """As `CrashAt` takes it."""
        return f"{self.id} {self.name}"


@dataclass(frozen=True)
class Wanted:
    """A point as an experiment writes it. The id counts on its own build, and the name on any other."""

    build: int | None = None
    id: int = 0
    call: str = ""
    file: str = ""
    """A pattern for the file's name, without its folder."""
    functions: tuple[str, ...] = ()
    innermost: bool = False
    """The first function came after `in`, so the calls of the functions that it calls don't count."""
    peer: Role | None = None

    @classmethod
    def parse(cls, text: object) -> "Wanted":
        found = _WRITTEN.fullmatch(" ".join(text.split())) if isinstance(text, str) else None
        if not found or not found[0]:
            raise InputError(
                f"the point {str(text)[:200]!r} should be an id, a name or both, as `sweep --dry-run` "
                "lists them, such as 'fsync of job_queue.log in Transaction::Commit'"
            )
        if found["call"] not in (None, *CALLS):
            raise InputError(f"a point's call can't be {found['call']!r}. {nearest(found['call'], CALLS)}")
        if (peer := found["peer"]) and peer not in (roles := [role.value for role in Role]):
            raise InputError(f"a point's peer can't be {peer[:200]!r}. {nearest(peer, roles)}")
        if peer and found["call"] != "send":
            raise InputError(f"only a send has a peer, and this point's call is {found['call']}")
        build, number = (int(found["build"], 16), int(found["id"], 16)) if found["id"] else (None, 0)
        functions = tuple(filter(None, (found["inner"], found["caller"], found["outer"])))
        call, file = found["call"] or "", found["file"] or ""
        return cls(build, number, call, file, functions, bool(found["inner"]), Role(peer) if peer else None)


def points_in(evidence: Path) -> tuple[Point, ...]:
    """Those that a case passed, in the order of their first passes. Empty if it recorded none."""
    path = evidence / POINTS_FILE
    return stored.load(path, tuple[Point, ...]) if path.is_file() else ()
