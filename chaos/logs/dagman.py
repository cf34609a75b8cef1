"""What a dagman.out says of its DAG. The file grows across restarts, and the last run decides."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from chaos.logs import stamps
from chaos.logs.lines import text_of
from chaos.logs.messages import Message, holding

EXIT_RESTART = 3

_ID = rb"\((?P<job>\d{1,10}\.\d{1,10})(?:\.\d+)?\)"
_START = re.compile(rb"(?:condor_scheduniv_exec\.(\d{1,10}\.\d{1,10}) )?\(CONDOR_DAGMAN\) STARTING UP")
_EXIT = re.compile(rb"\(condor_DAGMAN\) pid \d+ EXITING WITH STATUS (\d{1,10})")
_EVENT = re.compile(rb"Event: ULOG_(?P<event>\w+) for (?:HT)?Condor (?:Node|Job) (?P<node>\S+) " + _ID)
_PENDING = re.compile(rb"Node (\S+), (?:HT)?Condor ID (\d{1,10}), status STATUS_SUBMITTED")
_RETRY = re.compile(rb"Retrying node (\S+) \(retry #")
_FAILED_NODE = re.compile(rb"\bNode Name: (\S+)")
_TALLY = re.compile(rb"(?:\s+\d{1,9}){7,8}\s*$")
_ENDS = (b"JOB_TERMINATED", b"JOB_ABORTED", b"POST_SCRIPT_TERMINATED")
_NEEDLES = (
    *(b"DAGMAN) ", b"Event: ULOG_", b"STATUS_SUBMITTED", b"All jobs Completed!", b"ERROR: the following "),
    *(b"Received SIGUSR1", b"Aborting DAG because", b"no cycle found", b"truncating log file"),
    *(b"Retrying node ", b"Node Name: ", b"   Un-Ready   "),
)


class Waited(NamedTuple):
    node: str
    message: Message
    """DAGMan's latest word of its job."""
    seen: stamps.Stamp | None
    """When the job was last known to be in the queue."""


@dataclass
class DagmanLog:
    file: str
    seen: bool = False
    job: str | None = None
    """DAGMan's own."""
    status: int | None = None
    exit: Message | None = None
    last: Message | None = None
    completed: bool = False
    failure: Message | None = None
    """Where it says that nodes failed, or that it was told to stop."""
    stuck: Message | None = None
    """Where it gives up on nodes that neither ran nor failed."""
    truncation: Message | None = None
    """Where a run after the first, such as one from a rescue file, last emptied the nodes.log."""
    waiting: dict[str, Waited] = field(default_factory=dict)
    """Node jobs whose end it hasn't read."""
    clusters: dict[int, Message | None] = field(default_factory=dict)
    """The clusters of its nodes in every run, each with the exit that closed its DAG."""
    retries: Counter[str] = field(default_factory=Counter)
    """How often it has said, in any run, that it tries a node again."""
    failed_nodes: list[str] = field(default_factory=list)
    """Those that it lists as failed."""
    tally: tuple[int, Message] | None = None
    """The number of failed nodes in its latest table of all nodes, and that row."""
    aborted: bool = False
    """A node returned its ABORT-DAG-ON value, which may stand for success."""
    _table: int = field(default=0, init=False, repr=False)

    @property
    def ended(self) -> bool:
        return self.status not in (None, EXIT_RESTART)

    def feed(self, messages: list[Message]) -> None:
        for message in holding(messages, _NEEDLES):
            self._read(message)
        self._read_tally(messages)
        if messages:
            self.last = messages[-1]

    def _read_tally(self, messages: list[Message]) -> None:
        """Its columns are Done, Pre, Queued, Post, Ready, Un-Ready, Failed and, in newer versions, Futile."""
        if self._table and messages:
            at = bisect_left(messages, self._table, key=lambda message: message.line)
            if at < len(messages):
                if row := _TALLY.search(messages[at].text[:300]):
                    self.tally = int(row[0].split()[6]), messages[at]
                self._table = 0

    def _read(self, message: Message) -> None:
        text = message.text[:2000]
        if event := _EVENT.search(text):
            self._event(event, message)
        elif b"   Un-Ready   " in text:
            self._table = message.line + 2
        elif retry := _RETRY.search(text):
            self.retries[text_of(retry[1])] += 1
        elif named := _FAILED_NODE.search(text):
            if self.failure and not self.stuck and text_of(named[1]) not in self.failed_nodes[-100:]:
                self.failed_nodes.append(text_of(named[1]))
        elif start := _START.search(text):
            self.seen, self.job = True, start[1].decode() if start[1] else None
            self.status = self.exit = self.failure = self.stuck = None
            self.completed = self.aborted = False
            self.failed_nodes, self.tally, self._table = [], None, 0
            # Recovery reads the whole nodes.log again, and a rescue DAG starts afresh.
            self.waiting.clear()
        elif ended := _EXIT.search(text):
            self.seen, self.status, self.exit = True, int(ended[1]), message
            if self.ended:
                self.clusters = {cluster: closed or message for cluster, closed in self.clusters.items()}
        elif pending := _PENDING.search(text):
            self.seen, cluster = True, int(pending[2])
            if cluster not in self.clusters:
                self.clusters[cluster] = None
                self.waiting[f"{cluster}.0"] = Waited(text_of(pending[1]), message, None)
        elif b"All jobs Completed!" in text:
            self.completed = True
        elif b"truncating log file" in text:
            self.truncation = message if self.clusters else None
        elif b"no cycle found" in text:
            self.stuck = message
        elif b"DAGMAN) " not in text and b"ULOG_" not in text and b"STATUS_SUBMITTED" not in text:
            self.failure = self.failure or message
            self.aborted |= b"ABORT exit value" in text

    def _event(self, event: re.Match[bytes], message: Message) -> None:
        self.seen, job = True, event["job"].decode()
        self.clusters[int(job.partition(".")[0])] = None
        if event["event"] in _ENDS:
            self.waiting.pop(job, None)
        elif event["event"] == b"SUBMIT" or (event["event"] == b"EXECUTE" and job in self.waiting):
            # DAGMan may read an event long after it happened, as in recovery.
            happened = stamps.parse(message.text.partition(b") {")[2])
            self.waiting[job] = Waited(text_of(event["node"]), message, happened)
