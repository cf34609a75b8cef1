"""Reads a daemon log for trouble from the catalogue, and for what it says of jobs."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from chaos.logs import denials
from chaos.logs.catalogue import BY_CODE, CATALOGUE, Entry
from chaos.logs.frames import function_of, windows_function_of
from chaos.logs.lines import text_of
from chaos.logs.messages import Message, holding
from chaos.logs.stamps import Stamp
from chaos.logs.witness import Witness
from chaos.model.known_bugs import known_bug

LOG_FILES = {"schedd": "SchedLog", "startd": "StartLog", "procd": "ProcLog", "shared_port": "SharedPortLog"}
LOG_FILES |= {
    name: f"{name.title()}Log" for name in ("master", "shadow", "starter", "collector", "negotiator")
} | {"had": "HADLog", "replication": "ReplicationLog"}
"""The stock name of each daemon's log, under which the evidence keeps it."""
WINDOWS_STACK = re.compile(r"core\.(?:(\w+)\.)?WIN32", re.IGNORECASE)
"""The name of the text file that a daemon on Windows writes in place of a core file."""
_FILES = {file.removesuffix("Log").lower(): daemon for daemon, file in LOG_FILES.items()}
_MATCHERS = [(needle, pattern, entry) for entry in CATALOGUE for needle, pattern in entry.matchers]
_JOB = rb"(?P<job>\d{1,10}\.\d{1,10})"
_PID = rb"(?P<pid>\d{1,10})"
_BANNER = re.compile(rb"\(CONDOR_(\w{1,64})\) STARTING UP")
_OWN_PID = re.compile(rb"(?:\*\* PID =|^PID:) (\d{1,10})")
_ON_WINDOWS = re.compile(rb"\bcondor_\w+\.exe(?: \(CONDOR_|[^\"]*\", pid and pgroup)")
_EXIT = re.compile(rb"pid \d+ EXITING WITH STATUS (\d+)")
_GONE = (b"100", b"103", b"115")
_SHADOW_EXIT = re.compile(
    rb"Shadow pid %b for job %b (?:exited with status|reports job exit reason) (?P<status>\d+)" % (_PID, _JOB)
)
_TERMINATED = re.compile(rb"\bJob %b terminated: " % _JOB)
_SHUTDOWN_KILL = re.compile(rb"Sent signal 9 to .{1,2000}\[pid %b\] for job " % _PID)
_SERVES = (
    re.compile(rb"Started shadow for job %b on .{0,2000}\(shadow pid = %b\)" % (_JOB, _PID)),
    re.compile(rb"Shadow pid %b switching to job %b" % (_PID, _JOB)),
    re.compile(rb"(?:universe job with ID:|Job(?= \S+ set to execute)) %b" % _JOB),
    _SHADOW_EXIT,
)
_NEEDLES = {needle for needle, _, _ in _MATCHERS} | {
    *denials.NEEDLES,
    *(b"PID: ", b".exe"),
    *(b"STARTING UP", b"** PID = ", b"EXITING WITH STATUS", b"Shadow pid ", b" terminated: "),
    *(b"Started shadow for job", b"universe job with ID:", b" set to execute", b"Sent signal 9 to ", b"(_Z"),
}
_HTCONDOR = (b"condor_", b"CONDOR_", b"htcondor[", b"(pid:", b"(D_", b"DaemonCore", b"Shadow pid", b"DAGMan")
_NATIVE_STAMP = re.compile(rb"\d\d?/\d\d?[/ ]")
_KILLS = ("child_hung", "starter_slow_to_stop")
_DEATHS = ("shadow_killed", "starter_killed")
_SIGKILL = 9
_SHOWN = 2500
_MOST_FRAMES = 20


def daemon_of_file(name: str) -> str | None:
    """The daemon that writes a log of this name."""
    name = PurePath(name).name
    if ".dagman.out" in name:
        return "dagman"
    if failure := re.match(r"dprintf_failure\.(\w+)", name):
        return failure[1].lower()
    found = re.match(r"([A-Za-z]+?)\d*Log(?![a-z])", name)
    return _FILES.get(found[1].lower()) if found else None


@dataclass(frozen=True, slots=True)
class Hit:
    """A line that matches the catalogue."""

    entry: Entry
    file: str
    line: int
    text: bytes
    stamp: Stamp | None
    writer: str | None
    daemon: str | None
    """The daemon that it is about, and `pid` that daemon's."""
    pid: int | None = None
    signal: int | None = None
    job: str | None = None
    detail: str = ""
    known_bug: str | None = None

    @property
    def is_windows_stack(self) -> bool:
        return self.text.startswith(b"Exception code: ")


class DaemonLog:
    def __init__(self, file: str) -> None:
        self.file = file
        self.windows = False
        """Whether it was written there. Its lines may tell, or whoever knows its node."""
        self.hits: list[Hit] = []
        self.gone: list[Witness] = []
        self.denials = denials.Denials()
        self.served: dict[tuple[str, int], str] = {}
        """The job of each shadow and starter, by daemon and pid."""
        self.lines = 0
        """How many have a header."""
        self.first: Message | None = None
        self._named = daemon_of_file(file)
        stack = WINDOWS_STACK.fullmatch(PurePath(file).name)
        self._daemon = stack[1].lower() if stack and stack[1] else self._named
        self._pid: int | None = None
        self._job: str | None = None
        self._killed: set[int | None] = set()
        self._master_up = False
        self._familiar = False

    @property
    def recognised(self) -> bool:
        return bool(
            self.hits or self.gone or self.denials.kinds or (self.lines and self._named) or self._familiar
        )

    def feed(self, messages: list[Message]) -> None:
        headed = [message for message in messages if message.headed]
        self.lines += len(headed)
        if headed and not self._familiar:
            self.first = self.first or headed[0]
            native = _NATIVE_STAMP.match(headed[0].field("stamp") or b"")
            self._familiar = bool(native or next(holding(headed, _HTCONDOR), None))
        for message in holding(messages, _NEEDLES):
            self._follow(message)
            for needle, pattern, entry in _MATCHERS:
                if needle in message.text and (match := pattern.search(message.text, 0, _SHOWN)):
                    self._hit(entry, message, match.groupdict())
                    break
        if self.hits and (crash := self.hits[-1]).is_windows_stack and not crash.detail:
            below = (windows_function_of(message.text) for message in messages if message.line > crash.line)
            self._crashed_in(next(filter(None, below), None))

    def _writer(self, message: Message) -> str | None:
        if message.headed and message.field("shadow"):
            return "shadow"
        program = re.search(rb"condor_(\w+)$", message.field("program") or b"")
        return program[1].decode().lower() if program else self._daemon

    def _follow(self, message: Message) -> None:
        text = message.text[:_SHOWN]
        self.windows = self.windows or (b".exe" in text and bool(_ON_WINDOWS.search(text)))
        if banner := _BANNER.search(text):
            self._familiar = True
            self._killed.clear()
            self._daemon, self._pid, self._job = banner[1].decode().lower(), None, None
            if self._daemon == "master":
                if self._master_up:
                    self._hit(BY_CODE["unclean_restart"], message, {})
                self._master_up = True
        elif own := _OWN_PID.search(text):
            self._pid = int(own[1])
        elif ended := _EXIT.search(text):
            self._master_up &= b"condor_MASTER" not in text
            if message.job and ended[1] in _GONE:
                self._witness(message.job, "its shadow", message)
        elif not message.headed and b"(_Z" in text:
            self._frame(message)
        elif kill := _SHUTDOWN_KILL.search(text):  # so that the jobs can reconnect to the next schedd
            self._killed.add(int(kill["pid"]))
        elif b"DENIED" in text or b"DC_AUTHENTICATE" in text:
            self.denials.feed(message)
        elif terminated := _TERMINATED.search(text):
            self._witness(terminated["job"].decode(), "its shadow", message)
        elif serves := next(filter(None, (pattern.search(text) for pattern in _SERVES)), None):
            found = serves.groupdict()
            job = found["job"].decode()
            if "pid" in found:
                self.served["shadow", int(found["pid"])] = job
                self._job = job if "status" in found else None
            else:
                self._job = self.served["starter", message.pid or self._pid or 0] = job
            if found.get("status") in _GONE:
                self._witness(job, "the schedd", message)

    def _frame(self, message: Message) -> None:
        """The innermost function of a stack dump tells one crash from another."""
        crash = self.hits[-1] if self.hits else None
        dumping = crash and crash.entry.code == "crash" and message.line - crash.line <= _MOST_FRAMES
        if crash and dumping and not crash.detail:
            self._crashed_in(function_of(message.text))

    def _crashed_in(self, function: str | None) -> None:
        if function:
            bug = known_bug("crash", function.encode())
            self.hits[-1] = replace(self.hits[-1], detail=f"in {function}", known_bug=bug)

    def _witness(self, job: str, source: str, message: Message) -> None:
        self.gone.append(Witness(job, source, message.stamp, self.file, message.line, message.text[:300]))

    def _hit(self, entry: Entry, message: Message, groups: dict[str, bytes | None]) -> None:
        found = {name: text_of(value) for name, value in groups.items() if value}
        writer = self._writer(message)
        daemon = found.get("daemon", entry.about).lower().removeprefix("condor_") or writer
        own_pid = message.pid or (self._pid if writer != "shadow" else None)
        pid = int(found["pid"]) if "pid" in found else own_pid if daemon == writer else None
        # Windows gives the exit code itself, where `wait` gives it above the signal.
        status = int(found.get("status", 0)) << (8 if self.windows else 0)
        signal = int(found.get("signal", 0)) or status & 0x7F or None
        stamp = Stamp.of_epoch(int(found["epoch"])) if "epoch" in found else message.stamp
        job = found.get("job") or message.job or (self.served.get((daemon or "", pid)) if pid else None)
        if job is None and pid is None and daemon == "shadow" and writer != "shadow":
            job = self._job
        text = message.text[:_SHOWN]
        cause = b"with status %d" % status if "status" in found else text
        detail, bug = found.get("detail", "").strip(), known_bug(entry.code, cause, writer)
        hit = Hit(entry, self.file, message.line, text, stamp, writer, daemon, pid, signal, job, detail, bug)
        if b"Stack dump for" in text and self.hits:
            caught = self.hits[-1]
            if caught.entry is entry and b"Caught signal" in caught.text and hit.line - caught.line <= 2:
                hit = replace(hit, signal=self.hits.pop().signal)
        if entry.code in _KILLS:
            self._killed.add(pid)
        elif entry.code in _DEATHS and signal == _SIGKILL and pid in self._killed:
            # The parent has just said that it would do this, and that line is the finding, if there is one.
            self._killed.remove(pid)
            return
        self.hits.append(hit)
