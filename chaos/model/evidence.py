"""An evidence folder, read into memory. docs/formats.md describes the files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chaos.model import stored
from chaos.model.case import EVIDENCE_FORMAT, CaseRecord, Entry, NodeRecord, Role
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import Ad, Snapshot

CASE_FILE = "case.json"
HISTORY_FILE = "history.jsonl"
JOB_HISTORY_FILE = "job_history.json"


def snapshot_file(folder: Path, name: str) -> Path:
    return folder / "snapshots" / f"{name}.json"


def log_folder(folder: Path, node: str) -> Path:
    """The node's daemon logs, under their own names. On a shared pool, only what is new."""
    return folder / "nodes" / node / "log"


def config_file(folder: Path, node: str) -> Path:
    """The node's effective configuration, a JSON object."""
    return folder / "nodes" / node / "config.json"


@dataclass(frozen=True)
class Evidence:
    folder: Path
    case: CaseRecord
    before: Snapshot | None = None
    after: Snapshot | None = None
    job_history: tuple[Ad, ...] | None = None
    """The schedd's history of our jobs. None if it couldn't be read."""

    @classmethod
    def load(cls, folder: Path) -> "Evidence":
        return cls(
            folder,
            stored.load(folder / CASE_FILE, CaseRecord, newest_format=EVIDENCE_FORMAT),
            stored.load_optional(snapshot_file(folder, "before"), Snapshot),
            stored.load_optional(snapshot_file(folder, "after"), Snapshot),
            stored.load_optional(folder / JOB_HISTORY_FILE, tuple[Ad, ...]),
        )

    def history(self) -> list[Entry]:
        return stored.load_lines(self.folder / HISTORY_FILE, Entry)

    def nodes(self, role: Role) -> list[NodeRecord]:
        return [node for node in self.case.nodes if role in node.roles]

    def excuses(self, effect: Effect) -> Iterator[Excuse]:
        for fault in self.case.faults:
            yield from (excuse for excuse in fault.excuses if excuse.effect is effect)

    def excused(self, effect: Effect, job: str, time: float | None = None) -> bool:
        """Whether a fault entitles `job` to this effect, at `time` if one is given."""
        return any(
            excuse.job in (None, job) and (time is None or excuse.spans(time))
            for excuse in self.excuses(effect)
        )
