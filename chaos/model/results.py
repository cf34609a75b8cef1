"""`result.json`, and the exit status that goes with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from chaos.model import stored
from chaos.model.findings import Finding, Verdict

RESULT_FORMAT = 1
RESULT_FILE = "result.json"


class ExitStatus(IntEnum):
    PASS = 0
    FAIL = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    LEFT_BEHIND = 4

    @classmethod
    def of(cls, verdict: Verdict) -> "ExitStatus":
        return {Verdict.PASS: cls.PASS, Verdict.FAIL: cls.FAIL}.get(verdict, cls.INCONCLUSIVE)


@dataclass(frozen=True)
class FaultOutcome:
    kind: str
    node: str | None
    confirmed: bool
    effect: str = ""


@dataclass(frozen=True)
class CaseResult:
    id: str
    verdict: Verdict
    wall_seconds: float = 0
    pool_seconds: float = 0
    condor_versions: tuple[str, ...] = ()
    evidence: str | None = None
    """The evidence folder, relative to the run's."""
    faults: tuple[FaultOutcome, ...] = ()
    findings: tuple[Finding, ...] = ()
    reason: str = ""
    """Why it was skipped or never started."""
    repetition: int = 1
    clock: float = 1
    lag: float | None = None
    phases: Mapping[str, float] = field(default_factory=dict)
    """Wall seconds spent in each phase."""
    recovery_seconds: float | None = None
    """The longest time from a fault until it was over and its victims were at work again."""
    not_tested: tuple[str, ...] = ()
    """How the pool differed from the site's, a sentence each."""
    worker_lag: Mapping[str, float] = field(default_factory=dict)
    """On a cluster, the `lag` of each worker that had one of its nodes."""
    disturbances: tuple[str, ...] = ()
    """What the cluster did to each try that was thrown away."""
    jumping: bool = False
    """Its clock jumped over idle time."""


@dataclass(frozen=True)
class RunResult:
    format: int
    verdict: Verdict
    cases: tuple[CaseResult, ...]
    pool: str = ""
    started: str = ""
    wall_seconds: float = 0
    harness_version: str = ""
    command: str = ""
    """Runs it again."""
    seed: int = 0
    interrupted: bool = False
    left_behind: tuple[str, ...] = ()
    """What of ours couldn't be removed from the pool."""
    pool_source: str = ""
    """What to pass to --pool to get the same pool."""
    site: str = ""
    """And to --site."""
    config_dir: str = ""
    """And to --config-dir."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """What has to be the same for a run to be resumed, or merged with another."""

    @classmethod
    def load(cls, folder: Path) -> "RunResult":
        return stored.load(folder / RESULT_FILE, cls, newest_format=RESULT_FORMAT)

    @property
    def exit_status(self) -> ExitStatus:
        return ExitStatus.LEFT_BEHIND if self.left_behind else ExitStatus.of(self.verdict)
