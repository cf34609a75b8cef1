"""Runs planned cases side by side, each in its own pool, and keeps `result.json` up to date."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from chaos.engine.plan import PlannedCase
from chaos.engine.session import Session
from chaos.engine.submitting import nodes_for
from chaos.logs.secrets import redact_text
from chaos.model import stored
from chaos.model.case import CaseRecord, Entry
from chaos.model.errors import CRASHES, ChaosError, InputError, LeftBehind, Unsupported, crash_text
from chaos.model.findings import Verdict, worst
from chaos.model.results import RESULT_FILE, RESULT_FORMAT, CaseResult, RunResult
from chaos.providers import provider_for
from chaos.providers.spec import PoolSpec
from chaos.scenario.experiment import as_data

Supply = Callable[[Sequence[tuple[PlannedCase, CaseResult]]], PlannedCase | None]
"""Given the cases that have finished, the next one to run, or None to end the run."""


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


def new_tag() -> str:
    return f"r{secrets.token_hex(4)}"


def new_run_folder(label: str, wanted: Path | None = None) -> Path:
    """`wanted`, or a new folder under runs/. An earlier run is never overwritten."""
    try:
        if wanted is not None:
            if (wanted / RESULT_FILE).exists():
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


class Run:
    """Making one does what can fail on bad input, such as finding the image, and starts no pool."""

    def __init__(
        self, spec: PoolSpec, options: RunOptions | None = None, listener: Listener | None = None
    ) -> None:
        self._spec, self._options, self._listener = spec, options or RunOptions(), listener or Listener()
        self._provider = provider_for(spec, self._listener.progress)
        self._left_behind: list[str] = []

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
        options, began, started = self._options, time.monotonic(), datetime.now(UTC)
        if earlier:
            began, started = began - earlier.wall_seconds, datetime.fromisoformat(earlier.started)
        known = earlier.cases if earlier else ()
        results = [_unfinished(case) for case in cases]
        waiting = deque(enumerate(cases))
        finished: list[tuple[PlannedCase, CaseResult]] = []
        saving = threading.Lock()

        def save(*, last: bool = False) -> RunResult:
            with saving:
                result = RunResult(
                    RESULT_FORMAT,
                    worst(case.verdict for case in (*known, *results)),
                    (*known, *results),
                    self._spec.name,
                    started.isoformat(timespec="seconds"),
                    round(time.monotonic() - began, 2),
                    version("htcondor-chaos"),
                    redact_text(options.command),
                    options.seed,
                    options.interrupt.is_set(),
                    tuple(self._left_behind),
                    pool_source=self._spec.source,
                    site=self._spec.site,
                    config_dir=self._spec.config_dirs.all,
                )
                try:
                    stored.save(folder / RESULT_FILE, result)
                except OSError as error:
                    if last or not finished:  # in between, the case that is running may yet make room
                        raise self._failure(
                            f"{folder / RESULT_FILE}: can't be written: {error.strerror}."
                        ) from None
                return result

        def take() -> tuple[int, PlannedCase] | None:
            with saving:
                if not waiting and more and (case := more(finished)):
                    waiting.append((len(results), case))
                    results.append(_unfinished(case))
                return waiting.popleft() if waiting else None

        def work() -> None:
            while not options.interrupt.is_set() and (taken := take()):
                index, case = taken
                results[index] = replace(self._outcome(case, folder), repetition=case.repetition)
                finished.append((case, results[index]))
                save()
                self._listener.finished(case, results[index])

        save()
        count = self._provider.side_by_side(options.jobs)
        with ThreadPoolExecutor(count) as workers:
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

    def _outcome(self, planned: PlannedCase, folder: Path) -> CaseResult:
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
            interrupt=options.interrupt,
            listener=lambda entry: self._listener.entry(planned, entry),
            expectations=planned.case.expectations,
        )
        skipped = None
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
        if skipped and result.verdict is not Verdict.FAIL:
            return replace(result, verdict=Verdict.SKIPPED, reason=skipped, findings=())
        return result
