"""The ordinary work in a daemon's log: which daemons started, and what became of which jobs."""

import re
from typing import NamedTuple

from chaos.logs.messages import Message, holding

_JOB = rb"(\d{1,10}\.\d{1,10})"
_BANNER = re.compile(rb"\(CONDOR_(\w{1,64})\) STARTING UP|condor_(procd) STARTING UP")
_OWN_PID = re.compile(rb"\* PID = (\d{1,10})")
_CHILD = re.compile(
    rb'Started (?:DaemonCore )?process "[^"]*?condor_(\w+)(?:\.\w+)?(?: (?![^"]*\.exe)[^"]*)?", '
    rb"pid and pgroup = (\d+)"
)
_MENTION = re.compile(
    rb"(?:add_shadow_birthdate\(|hadow for job |for job |to job |Remote job ID is |job with ID: |\bJob )"
    + _JOB
)
_STARTING = re.compile(rb"Starting a \w+ universe job with ID: " + _JOB)
_POLICY = re.compile(rb"State change: (PREEMPT is TRUE|preempting claim based on .*)")
_SLOT = re.compile(rb"\b(slot[\w]+)(?:\[[\d.]+\])?: ")
_ACTIVATION = re.compile(rb"Request to run on .*?[?&]alias=([\w.-]+)")
_SPAWNED = b"Create_Process succeeded"
_NEEDLES = (
    *(b"STARTING UP", b"* PID = ", b"pid and pgroup = ", b"add_shadow_birthdate(", b" job ", b"Job "),
    *(_SPAWNED, b"State change: ", b"Request to run on "),
)


class Start(NamedTuple):
    daemon: str
    pid: int | None
    message: Message


class Spawn(NamedTuple):
    """A starter made a job's process."""

    job: str
    message: Message


class Activation(NamedTuple):
    """A shadow asked a startd for a starter."""

    job: str
    machine: str
    message: Message


class Decision(NamedTuple):
    """The startd's policy turned against the job in a slot."""

    slot: str
    what: str
    message: Message


class Activity:
    def __init__(self) -> None:
        self.starts: list[Start] = []
        self.spawns: list[Spawn] = []
        self.activations: list[Activation] = []
        self.decisions: list[Decision] = []
        self.jobs: set[str] = set()
        """Those that it says anything of."""
        self.last: Message | None = None
        self._starting: str | None = None

    def feed(self, messages: list[Message]) -> None:
        self.jobs.update(filter(None, (message.job for message in messages)))
        self.last = next((message for message in reversed(messages) if message.headed), self.last)
        for message in holding(messages, _NEEDLES):
            self._read(message, message.text[:2000])

    def _read(self, message: Message, text: bytes) -> None:
        self.jobs.update(job.decode() for job in _MENTION.findall(text))
        if banner := _BANNER.search(text):
            self.starts.append(Start((banner[1] or banner[2]).decode().lower(), None, message))
        elif (own := _OWN_PID.search(text)) and self.starts and self.starts[-1].pid is None:
            self.starts[-1] = self.starts[-1]._replace(pid=int(own[1]))
        elif child := _CHILD.search(text):
            self.starts.append(Start(child[1].decode().lower(), int(child[2]), message))
        elif starting := _STARTING.search(text):
            self._starting = starting[1].decode()
        elif _SPAWNED in text and self._starting:
            # Only the first: a job that checkpoints is started again by the same starter.
            self.spawns.append(Spawn(self._starting, message))
            self._starting = None
        elif message.job and (asked := _ACTIVATION.search(text)):
            self.activations.append(Activation(message.job, asked[1].decode().lower(), message))
        elif policy := _POLICY.search(text):
            slot = _SLOT.search(text)
            self.decisions.append(Decision(slot[1].decode() if slot else "", policy[1].decode(), message))
