"""Runs planned cases side by side, each in its own pool, and keeps `result.json` up to date."""

import contextlib
import secrets
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from chaos.engine import forking, resuming
from chaos.engine.plan import PlannedCase
from chaos.engine.session import Session
from chaos.engine.standings import Standings
from chaos.engine.submitting import nodes_for
from chaos.logs.secrets import redact_text
from chaos.model.case import CaseRecord, Entry
from chaos.model.errors import CRASHES, ChaosError, InputError, LeftBehind, Unsupported, crash_text
from chaos.model.evidence import CASE_FILE
from chaos.model.findings import Verdict, worst
from chaos.model.results import RESULT_FILE, RESULT_FORMAT, CaseResult, RunResult
from chaos.pool.live import Pool
from chaos.providers import provider_for
from chaos.providers.spec import PoolSpec
from chaos.scenario.experiment import as_data

Supply = Callable[[Sequence[tuple[PlannedCase, CaseResult]]], PlannedCase | None]
"""Given the cases that have finished, the next one to run, or None to end the run."""
DISTURBED = "disturbed"
"""The folder for the evidence of tries that were thrown away."""
_MOST_TRIES = 5
_CAN_FORK = sys.platform == "linux"


class Listener:
    """Told of a run's progress, from several threads. This one ignores it."""

    def progress(self, message: str) -> None:
        """Work that all cases share, such as building the image."""

    def entry(self, case: PlannedCase, entry: Entry) -> None: ...

    def finished(self, case: PlannedCase, result: CaseResult) -> None: ...


@dataclass(frozen=True)
class RunOptions:
    seed: int = 0
    timeout: float | None = None
    jobs: int | None = None
    """None chooses a number that doesn't starve the clock."""
    keep: bool = False
    command: str = ""
    interrupt: threading.Event = field(default_factory=threading.Event)
    resume: bool = False
    """Go on with the run that is in the folder, if there is one."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """What else than the pool and the seed has to be the same for that, or for a merge."""


class _Relay(Listener):
    """For a case in a process of its own."""

    def __init__(self, tell: forking.Tell) -> None:
        self._tell = tell

    def progress(self, message: str) -> None:
        self._tell(message)

    def entry(self, case: PlannedCase, entry: Entry) -> None:
        self._tell(entry)


class _Halting(threading.Event):
    """Set by an interrupt, and also once the pool is disturbed."""

    def __init__(self, interrupt: threading.Event, pool: Pool) -> None:
        super().__init__()
        self._interrupt, self._pool = interrupt, pool

    def is_set(self) -> bool:
        return self._interrupt.is_set() or bool(self._pool.disturbance)


def new_tag() -> str:
    return f"r{secrets.token_hex(4)}"


def new_run_folder(label: str, wanted: Path | None = None, *, resume: bool = False) -> Path:
    """`wanted`, or a new folder under runs/. An earlier run is never overwritten."""
    try:
        if wanted is not None:
            if (wanted / RESULT_FILE).exists() and not resume:
                raise InputError(
                    f"--out {wanted}: holds an earlier run. Choose another folder, or remove it."
                )
            wanted.mkdir(parents=True, exist_ok=True)
            return wanted
        Path("runs").mkdir(exist_ok=True)
        stem, copy = f"{datetime.now():%Y%m%d-%H%M%S}-{label}", 1
        while True:
            try:
                (folder := Path("runs", stem if copy == 1 else f"{stem}-{copy}")).mkdir()
                return folder
            except FileExistsError:
                copy += 1
    except OSError as error:
        raise InputError(
            f"{error.filename}: can't be made: {error.strerror}. Choose another --out."
        ) from None


def _unfinished(case: PlannedCase) -> CaseResult:
    reason = "the run ended before this case did"
    return CaseResult(case.id, Verdict.INCONCLUSIVE, reason=reason, repetition=case.repetition)


def thrown_away(case: str, evidence: Path, tag: str, disturbance: str) -> CaseResult:
    """Its logs are put aside, and without its record no later `check` can blame HTCondor for them."""
    with contextlib.suppress(OSError):
        (aside := evidence.parent / DISTURBED).mkdir(exist_ok=True)
        (evidence / CASE_FILE).rename(evidence / f"{DISTURBED}-{CASE_FILE}")
        evidence.rename(aside / f"{evidence.name}-{tag}")
    said = redact_text(disturbance)
    return CaseResult(
        case, Verdict.INCONCLUSIVE, reason=f"the cluster disturbed it: {said}", disturbances=(said,)
    )


class Run:
    """Making one does what can fail on bad input, such as finding the image, and starts no pool."""

    def __init__(
        self, spec: PoolSpec, options: RunOptions | None = None, listener: Listener | None = None
    ) -> None:
        self._spec, self._options, self._listener = spec, options or RunOptions(), listener or Listener()
        self._provider = provider_for(spec, lambda message: self._listener.progress(message))  # noqa: PLW0108
        self._terms = {**resuming.pool_terms(spec, self._options.seed), **self._options.terms}
        self._left_behind: list[str] = []
        self._given_up: set[str] = set()
        """The pools that this process has failed to remove."""
        self._calm = threading.Lock()

    @property
    def shared(self) -> bool:
        """Whether it hits machines that the harness didn't make, so that the user should be asked first."""
        return self._provider.shared

    def execute(
        self,
        cases: Sequence[PlannedCase],
        folder: Path,
        earlier: RunResult | None = None,
        *,
        more: Supply | None = None,
    ) -> RunResult:
        """The cases are added to `earlier`, an earlier result in the same folder, if there is one."""
        options = self._options
        with resuming.alone_in(folder):
            if resumed := options.resume and not earlier and resuming.so_far(folder, self._terms):
                self._listener.progress(f"Resuming {folder}, where {len(resumed.cases)} cases have finished.")
            self._recall(folder)
            return self._execute(cases, folder, resumed or earlier, more, resumed=bool(resumed))

    def _recall(self, folder: Path, case: PlannedCase | None = None) -> None:
        """Removes the pools that a dead harness had for this folder."""
        for tag in resuming.marked_pools(folder, case):
            if tag not in self._given_up:
                self._left_behind += (left := self._provider.down(tag, self._listener.progress))
                self._account_for(tag, folder, left)

    def _account_for(self, tag: str, folder: Path, left: Sequence[str]) -> None:
        if left:
            self._given_up.add(tag)
        else:
            resuming.unmark_pool(folder, tag)

    def _execute(
        self,
        cases: Sequence[PlannedCase],
        folder: Path,
        earlier: RunResult | None,
        more: Supply | None,
        *,
        resumed: bool,
    ) -> RunResult:
        options, began, started = self._options, time.monotonic(), datetime.now(UTC)
        if earlier:
            began, started = began - earlier.wall_seconds, datetime.fromisoformat(earlier.started)
        known = earlier.cases if earlier else ()
        done = {(case.id, case.repetition): case for case in known} if resumed else {}
        waiting = deque(item for item in enumerate(cases) if (item[1].id, item[1].repetition) not in done)
        results = [done.pop((case.id, case.repetition), _unfinished(case)) for case in cases]
        known = tuple(done.values()) if resumed else known
        finished: list[tuple[PlannedCase, CaseResult]] = []
        standings, harness = Standings(folder), version("htcondor-chaos")

        def save(*, last: bool = False) -> RunResult:
            result = RunResult(
                RESULT_FORMAT,
                worst(case.verdict for case in (*known, *results)),
                (*known, *results),
                self._spec.name,
                started.isoformat(timespec="seconds"),
                round(time.monotonic() - began, 2),
                harness,
                redact_text(options.command),
                options.seed,
                options.interrupt.is_set(),
                tuple(self._left_behind),
                pool_source=self._spec.source,
                site=self._spec.site,
                config_dir=self._spec.config_dirs.all,
                terms=self._terms,
            )
            try:
                standings.save(result)
            except OSError as error:
                if last or not finished:  # in between, the case that is running may yet make room
                    raise self._failure(f"{standings.path}: can't be written: {error.strerror}.") from None
            return result

        def take() -> tuple[int, PlannedCase] | None:
            with self._calm:
                if not waiting and more and (case := more(finished)):
                    waiting.append((len(results), case))
                    results.append(_unfinished(case))
                return waiting.popleft() if waiting else None

        def work() -> None:
            while not options.interrupt.is_set() and (taken := take()):
                index, case = taken
                if resumed:
                    shutil.rmtree(folder / case.folder_name, ignore_errors=True)  # of a try cut short
                outcome = self._apart(case, folder) if apart else self._outcome(case, folder)
                with self._calm:
                    results[index] = replace(outcome, repetition=case.repetition)
                    finished.append((case, results[index]))
                    save()
                    self._listener.finished(case, results[index])

        save()
        count = self._provider.side_by_side(options.jobs)
        count = count if more else max(1, min(count, len(waiting)))
        # What a subclass learns while it conducts a case has to stay in this process.
        apart = self._provider.remote and count > 1 and type(self).conduct is Run.conduct and _CAN_FORK
        with ThreadPoolExecutor(count) as workers:
            with self._calm:
                futures = [workers.submit(work) for _ in range(count)]
            try:
                wait(futures)
            except KeyboardInterrupt:
                options.interrupt.set()
        result = save(last=True)
        for error in filter(None, (future.exception() for future in futures)):
            if isinstance(error, ChaosError) and not self._left_behind:
                raise error
            raise self._failure(f"The run crashed: {crash_text(error)}.") from error
        return result

    def _failure(self, message: str) -> ChaosError:
        if self._left_behind:
            return LeftBehind(
                f"{message} Left on the pool: {'; '.join(self._left_behind)}. Run: htcondor-chaos heal"
            )
        return ChaosError(message)

    def conduct(self, session: Session, planned: PlannedCase) -> None:
        """From bring-up to the closing canary."""
        session.begin(timeout=self._options.timeout)
        with session.recorder.phase("submit"):
            for workload in planned.workloads:
                session.work.submit(workload)
        session.finish()

    def _apart(self, planned: PlannedCase, folder: Path) -> CaseResult:
        def work(tell: forking.Tell) -> tuple[CaseResult, list[str], set[str]]:
            self._listener, self._left_behind = _Relay(tell), []
            return self._outcome(planned, folder), self._left_behind, self._given_up

        def hear(news: Entry | str) -> None:
            self._listener.progress(news) if isinstance(news, str) else self._listener.entry(planned, news)

        try:
            result, left, given_up = forking.forked(work, hear, self._options.interrupt, self._calm)
        except forking.Died as error:
            with self._calm:
                self._recall(folder, planned)
            return CaseResult(planned.id, Verdict.INCONCLUSIVE, reason=str(error))
        self._left_behind += left
        self._given_up |= given_up
        return result

    def _outcome(self, planned: PlannedCase, folder: Path) -> CaseResult:
        """Of the first try that the cluster didn't disturb."""
        disturbances: tuple[str, ...] = ()
        while True:
            result = self._try(planned, folder)
            disturbances += result.disturbances
            if (
                not result.disturbances
                or len(disturbances) == _MOST_TRIES
                or self._options.interrupt.is_set()
            ):
                return replace(result, disturbances=disturbances)
            self._listener.progress(f"{planned.id} runs again, since {result.reason}.")

    def _try(self, planned: PlannedCase, folder: Path) -> CaseResult:
        try:
            return self._case(planned, folder)
        except CRASHES as error:  # the other cases still count
            reason = (
                str(error) if isinstance(error, ChaosError) else f"the harness crashed: {crash_text(error)}"
            )
            return CaseResult(planned.id, Verdict.INCONCLUSIVE, reason=redact_text(reason))

    def _case(self, planned: PlannedCase, folder: Path) -> CaseResult:
        options, tag = self._options, new_tag()
        try:
            pool = self._provider.pool(tag, planned.case.change, keep=options.keep)
        except Unsupported as reason:
            return CaseResult(planned.id, Verdict.SKIPPED, reason=str(reason))
        pool.interrupt = options.interrupt
        record = CaseRecord(
            planned.id,
            tag,
            description=planned.description,
            pool=self._spec.name,
            timers=self._spec.timers,
            plan=as_data(planned.case),
        )
        session = Session(
            pool,
            folder / planned.folder_name,
            record,
            seed=f"{options.seed}/{planned.id}/{planned.repetition}",
            interrupt=_Halting(options.interrupt, pool),
            listener=lambda entry: self._listener.entry(planned, entry),
            expectations=planned.case.expectations,
        )
        skipped = None
        resuming.mark_pool(folder, tag, planned)
        try:
            with session.surviving():
                try:
                    with session.guarded():
                        for workload in planned.workloads:
                            nodes_for(pool, workload)  # a skip needs no pool
                        session.steps.schedule(planned.steps)
                        self.conduct(session, planned)
                except Unsupported as reason:
                    skipped = str(reason)
        finally:
            try:
                result = session.close(keep=options.keep)
            finally:
                self._left_behind += session.left_behind
                self._account_for(tag, folder, session.left_behind)
        if pool.disturbance:
            return thrown_away(planned.id, session.recorder.folder, tag, pool.disturbance)
        result = replace(result, worker_lag=pool.worker_lag)
        if skipped and result.verdict is not Verdict.FAIL:
            return replace(result, verdict=Verdict.SKIPPED, reason=skipped, findings=())
        return result
