"""An evidence folder, read into memory. docs/reference/files.md describes the files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from chaos.model import stored
from chaos.model.case import EVIDENCE_FORMAT, CaseRecord, Entry, NodeRecord, Role
from chaos.model.errors import InputError, ProbeFailed
from chaos.model.excuses import Effect, Excuse
from chaos.model.job_id import JobId
from chaos.model.migrations import case_of_format_1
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


def load_case(folder: Path) -> CaseRecord:
    return stored.load(
        folder / CASE_FILE, CaseRecord, newest_format=EVIDENCE_FORMAT, migrations={1: case_of_format_1}
    )


def _require_job_ads(ads: tuple[Ad, ...] | None, path: Path) -> None:
    for number, ad in enumerate(ads or (), 1):
        for name in ("ClusterId", "ProcId"):
            if type(ad.get(name)) is not int:
                raise InputError(f"{path}: job ad {number} has no {name}. Use an intact copy.")


@dataclass(frozen=True)
class Evidence:
    """All that one case recorded. `Account.of(evidence)` tells the lives of its jobs and daemons."""

    folder: Path
    case: CaseRecord
    before: Snapshot | None = None
    after: Snapshot | None = None
    job_history: tuple[Ad, ...] | None = None
    """The schedd's history of our jobs. None if it couldn't be read."""

    @classmethod
    def load(cls, folder: Path) -> "Evidence":
        found = cls(
            folder,
            load_case(folder),
            stored.load_optional(snapshot_file(folder, "before"), Snapshot),
            stored.load_optional(snapshot_file(folder, "after"), Snapshot),
            stored.load_optional(folder / JOB_HISTORY_FILE, tuple[Ad, ...]),
        )
        _require_job_ads(found.job_history, folder / JOB_HISTORY_FILE)
        _require_job_ads(found.after.queue if found.after else None, snapshot_file(folder, "after"))
        return found

    @property
    def queues(self) -> Mapping[str, Mapping[JobId, Ad]] | None:
        """By access point, our jobs that were still queued at the end. None if that couldn't be read."""
        return self._by_schedd(self.after.queue if self.after else None)

    @property
    def histories(self) -> Mapping[str, Mapping[JobId, Ad]] | None:
        """By access point, our jobs that have left the queue. None if that couldn't be read."""
        return self._by_schedd(self.job_history)

    def _by_schedd(self, ads: tuple[Ad, ...] | None) -> dict[str, dict[JobId, Ad]] | None:
        if ads is None:
            return None
        found: dict[str, dict[JobId, Ad]] = {node.name: {} for node in self.nodes(Role.SUBMIT)}
        only = next(iter(found), "")
        for ad in ads:
            job = JobId.of(ad, only)
            found.setdefault(job.schedd, {})[job] = ad
        return found

    def config(self, node: str) -> Mapping[str, str]:
        """The node's effective configuration, with names in upper case."""
        return stored.load_optional(config_file(self.folder, node), dict[str, str]) or {}

    def probed(self, name: str, *, before: bool = False) -> Mapping[str, str]:
        """By node, what the probe of this name printed at the end of the case, or with `before` at its start.

        Raises ProbeFailed unless it worked on each of its nodes, so that a check can't pass without it.
        """
        snapshot = self.before if before else self.after
        told = snapshot.probes.get(name, {}) if snapshot else {}
        if not told or None in told.values():
            why = snapshot.failures.get(f"probe {name}") if snapshot else None
            raise ProbeFailed(f"The probe {name!r} gave no answer: {why or 'it was never run'}")
        return {node: text for node, text in told.items() if text is not None}

    def history(self) -> list[Entry]:
        return stored.load_lines(self.folder / HISTORY_FILE, Entry)

    def nodes(self, role: Role) -> list[NodeRecord]:
        return [node for node in self.case.nodes if role in node.roles]

    def excuses(self, effect: Effect) -> Iterator[Excuse]:
        for fault in self.case.faults:
            yield from (excuse for excuse in fault.excuses if excuse.effect is effect)

    def excused(self, effect: Effect, job: str, time: float | None = None) -> bool:
        """Whether a fault names `job` for this effect. The checks go by the account's tickets instead."""
        return any(
            excuse.job in (None, job) and (time is None or excuse.spans(time))
            for excuse in self.excuses(effect)
        )
