"""A sweep's folder: the points that were recorded, which have been tried, and which comes next."""

import hashlib
import json
import re
import shutil
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from chaos.engine.plan import PlannedCase
from chaos.engine.resuming import is_finished
from chaos.engine.runner import Run
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.findings import Verdict
from chaos.model.points import DAEMONS, Kind, points_in
from chaos.model.results import RESULT_FILE, CaseResult, RunResult
from chaos.providers.spec import PoolSpec
from chaos.scenario.experiment import as_data
from chaos.scenario.values import one_of
from chaos.workflows.sweep.cases import Manner, Stop, recording

SWEEP_FILE = "sweep.json"
SWEEP_FORMAT = 1
RECORDINGS = "recordings"
_TIMES_RECORDED = 2
"""Some points depend on a race. Those that one recording missed are tried last."""


@dataclass(frozen=True)
class Scope:
    """Which points to try. It may differ from one sitting of a sweep to the next."""

    daemons: Sequence[str] = ()
    shard: str | None = None
    durable: bool = False
    match: Sequence[str] = ()
    recovery: bool = True

    def __post_init__(self) -> None:
        for daemon in self.daemons:
            one_of("--daemon", daemon, DAEMONS)
        self._share()

    def _share(self) -> tuple[int, int]:
        found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", "1/1" if self.shard is None else self.shard)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise InputError(f"--shard {self.shard}: write it as I/N with I from 1 to N, such as 2/4.")
        return int(found[1]), int(found[2])

    def holds(self, stop: Stop) -> bool:
        """Shards go by the id, since each records for itself. Each keeps the recovery that it finds."""
        point, (share, shares) = stop.point, self._share()
        return (
            (not self.daemons or point.daemon in self.daemons)
            and (not self.durable or point.kind is Kind.DURABLE)
            and (not self.match or any(text in str(point) for text in self.match))
            and (self.recovery if stop.first else zlib.crc32(stop.id.encode()) % shares == share - 1)
        )


@dataclass(frozen=True)
class _Saved:
    format: int
    subject: str
    """A digest of the cases, the pool and the manner."""
    stops: tuple[Stop, ...]


def _subject(spec: PoolSpec, bases: Sequence[PlannedCase], manner: Manner) -> str:
    parts = [spec.source, spec.site, spec.timers, as_data(manner), [(b.id, as_data(b.case)) for b in bases]]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _finished(case: CaseResult) -> bool:
    return case.evidence is not None and is_finished(case)


def merge_points(shards: Sequence[Path], out: Path) -> list[Stop]:
    """All that the shards have recorded. None if they aren't a sweep's."""
    files = [folder / SWEEP_FILE for folder in shards if (folder / SWEEP_FILE).is_file()]
    saved = [stored.load(file, _Saved, newest_format=SWEEP_FORMAT) for file in files]
    stops = {stop.id: stop for one in saved for stop in one.stops}
    if saved:
        stored.save(out / SWEEP_FILE, replace(saved[0], stops=tuple(stops.values())))
    return list(stops.values())


class Course:
    """Also the supply of a run."""

    def __init__(
        self, folder: Path, spec: PoolSpec, bases: Sequence[PlannedCase], manner: Manner, scope: Scope
    ) -> None:
        self.folder, self.manner = folder, manner
        self._bases, self._scope = {base.id: base for base in bases}, scope
        self._subject = _subject(spec, bases, manner)
        self._stops: dict[str, Stop] = {}
        self._begun: set[str] = set()
        self._learnt = 0
        self._deadline = 0.0
        self.recorded = (folder / SWEEP_FILE).is_file()
        if self.recorded:
            saved = stored.load(folder / SWEEP_FILE, _Saved, newest_format=SWEEP_FORMAT)
            if saved.subject != self._subject:
                raise InputError(
                    f"--out {folder}: holds a sweep of another experiment, pool or action. "
                    "Choose another folder."
                )
            self._stops = {stop.id: stop for stop in saved.stops}

    def _save(self) -> None:
        stored.save(
            self.folder / SWEEP_FILE, _Saved(SWEEP_FORMAT, self._subject, tuple(self._stops.values()))
        )

    def record(self, run: Run) -> RunResult:
        """Nothing is kept unless each case passes: what fails with no crash would fail at every point."""
        folder, times = self.folder / RECORDINGS, range(1, _TIMES_RECORDED + 1)
        shutil.rmtree(folder, ignore_errors=True)
        result = run.execute(
            [recording(b, self.manner, n) for b in self._bases.values() for n in times], folder
        )
        passed = [case for case in result.cases if case.verdict is Verdict.PASS]
        hosted = {case.id for case in result.cases if case.verdict is not Verdict.SKIPPED}
        if not passed or hosted != {case.id for case in passed} or result.interrupted:
            return result
        seen = [Stop(case.id, point) for case in passed for point in points_in(folder / str(case.evidence))]
        recordings, counts = Counter(case.id for case in passed), Counter(stop.id for stop in seen)
        for stop in seen:
            self._stops.setdefault(stop.id, replace(stop, steady=counts[stop.id] >= recordings[stop.base]))
        self.recorded = True
        self._save()
        return result

    @property
    def found(self) -> list[Stop]:
        """All of them, in the order in which they are tried."""
        kinds = list(Kind)
        stops = list(self._stops.values())
        return sorted(stops, key=lambda one: (not one.steady, kinds.index(one.point.kind), bool(one.first)))

    @property
    def chosen(self) -> list[Stop]:
        return [stop for stop in self.found if self._scope.holds(stop) and self.manner.suits(stop.point)]

    def earlier(self) -> RunResult | None:
        """What was tried before, without the cases that were cut short."""
        if not (self.folder / RESULT_FILE).is_file():
            return None
        result = RunResult.load(self.folder)
        return replace(result, cases=tuple(filter(_finished, result.cases)))

    def sweep(self, run: Run, deadline: float) -> RunResult:
        """`deadline` is by `time.monotonic`. At least one point is tried."""
        earlier = self.earlier()
        for case in earlier.cases if earlier else ():
            self._begun.add(case.id)
            self._learn(case)
        self._deadline = deadline
        return run.execute([], self.folder, earlier, more=self._next)

    def _next(self, finished: Sequence[tuple[PlannedCase, CaseResult]]) -> PlannedCase | None:
        for _, result in finished[self._learnt :]:
            self._learnt += 1
            self._learn(result)
        late = (
            finished and time.monotonic() + median(one.wall_seconds for _, one in finished) > self._deadline
        )
        if late or not (stop := next((one for one in self.chosen if one.id not in self._begun), None)):
            return None
        self._begun.add(stop.id)
        planned = stop.planned(self._bases[stop.base], self.manner)
        shutil.rmtree(self.folder / planned.folder_name, ignore_errors=True)  # of a try that was cut short
        return planned

    def _learn(self, case: CaseResult) -> None:
        """Adds the points that only a recovery passes. After a failure, a second crash tells nothing."""
        crashed = self._stops.get(case.id)
        if not crashed or crashed.first or case.verdict is not Verdict.PASS:
            return
        points = (one for one in points_in(self.folder / str(case.evidence)) if not one.passes)
        stops = (Stop(crashed.base, point, first=crashed.point) for point in points)
        if new := {stop.id: stop for stop in stops if stop.id not in self._stops}:
            self._stops = self._stops | new
            self._save()
