"""Experiment files as tests, and the `chaos` fixture. See docs/how-to/use-pytest.md.

pytest loads this in every project on the machine, so it imports nothing more until it is used.
"""

from __future__ import annotations

import contextlib
import inspect
import os
import re
import shlex
import traceback
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from chaos.engine.plan import PlannedCase
    from chaos.engine.session import Session
    from chaos.model.results import CaseResult
    from chaos.providers.spec import PoolSpec
    from chaos.workflows.scripted import Scripted
    from chaos.workflows.suite import Suite

_SPEC: pytest.StashKey[PoolSpec] = pytest.StashKey()
_SUITE: pytest.StashKey[Suite] = pytest.StashKey()
_SESSION: pytest.StashKey[Session] = pytest.StashKey()
_DEFINES_EXPERIMENT = re.compile(r"^experiment\s*[:=]", re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    def clock(text: str) -> int:
        from chaos.pool import pace

        return pace.Jump.only() if text == pace.JUMP else int(text)

    add = parser.getgroup("htcondor-chaos").addoption
    add("--chaos-pool", metavar="NAME|FILE", help="run on this pool, and collect experiment files as tests")
    add("--chaos-out", metavar="DIR", type=Path, help="where evidence goes (default: a new folder in runs/)")
    add("--chaos-clock", metavar="N|jump", type=clock, help="run the pool N times faster, or skip idle time")
    add("--chaos-timers", choices=("short", "stock"), help="short timers, or HTCondor's own")
    add("--chaos-timeout", metavar="SECONDS", type=float, help="wall time for a case, once its pool is ready")
    add(
        "--chaos-seed",
        metavar="N",
        type=int,
        default=0,
        help="decides among the nodes that a fault could hit",
    )
    add("--chaos-yes", action="store_true", help="allow a pool file with existing machines")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "chaos(pool=PoolChange(), promises=[], checks=[], probes={}): set up the chaos fixture's case",
    )
    if config.getoption("chaos_pool") is not None:
        with _refusing():
            _spec(config)


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    from chaos.model.errors import ChaosError

    try:
        yield
    except ChaosError as error:
        raise pytest.UsageError(f"htcondor-chaos: {error}") from None


def _spec(config: pytest.Config) -> PoolSpec:
    from chaos.providers.spec import load_pool

    if _SPEC not in config.stash:
        name, option = config.option.chaos_pool or "default", config.option
        config.stash[_SPEC] = load_pool(name, clock=option.chaos_clock, timers=option.chaos_timers)
    return config.stash[_SPEC]


def _suite(config: pytest.Config) -> Suite:
    from chaos.engine.runner import RunOptions
    from chaos.model.errors import ChaosError, InputError
    from chaos.providers import provider_of
    from chaos.workflows.suite import Suite

    if _SUITE in config.stash:
        return config.stash[_SUITE]
    option, out = config.option, config.option.chaos_out
    if out and hasattr(config, "workerinput"):
        out /= config.workerinput["workerid"]
    command = shlex.join(["pytest", *config.invocation_params.args])
    try:
        with contextlib.chdir(config.invocation_params.dir):
            if provider_of(spec := _spec(config)).shared and not option.chaos_yes:
                raise InputError(f"Pool {spec.name} has existing machines. Pass --chaos-yes to break them.")
            config.stash[_SUITE] = Suite(
                spec, RunOptions(option.chaos_seed, option.chaos_timeout, 1, command=command), out
            )
    except ChaosError as error:
        raise pytest.fail.Exception(f"htcondor-chaos: {error}", pytrace=False) from None
    return config.stash[_SUITE]


def _report(result: CaseResult, suite: Suite) -> None:
    """Only a pass passes: what can't be told is a failure too."""
    from chaos.model.findings import Verdict
    from chaos.report.junit import details
    from chaos.report.text import gist, legible

    if result.verdict is Verdict.SKIPPED:
        pytest.skip(result.reason)
    if result.verdict is not Verdict.PASS:
        said = f"{result.verdict.upper()} {gist(result)}\n{details(result)}\nin {suite.folder}"
        pytest.fail(legible(said), pytrace=False)


class ExperimentCase(pytest.Item):
    def __init__(self, *, planned: PlannedCase, **options: Any) -> None:
        super().__init__(**options)
        self.planned = planned
        self.add_marker("chaos")

    def runtest(self) -> None:
        suite = _suite(self.config)
        _report(suite.run(self.planned), suite)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.planned.id


class ExperimentFile(pytest.File):
    def collect(self) -> Iterator[ExperimentCase]:
        from chaos.engine.discovery import load_experiment
        from chaos.engine.plan import PlannedCase
        from chaos.model.errors import InputError

        try:
            file = load_experiment(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for name, case in file.experiment.cases.items():
            planned = PlannedCase(f"{file.name}[{name}]", case, file.description)
            yield ExperimentCase.from_parent(self, name=name, planned=planned)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if parent.config.option.chaos_pool is None or file_path.suffix != ".py" or file_path.name[0] in "._":
        return None
    from chaos.model.text import decode

    # Without running it, since a folder of tests holds other Python too.
    if _DEFINES_EXPERIMENT.search(decode(file_path.read_bytes())):
        return ExperimentFile.from_parent(parent, path=file_path)
    return None


def _close(item: pytest.Item, *, skipped: str | None = None) -> CaseResult:
    session = item.stash[_SESSION]
    del item.stash[_SESSION]
    return _suite(item.config).close(session, skipped=skipped)


@pytest.fixture(name="chaos")
def _chaos(request: pytest.FixtureRequest) -> Iterator[Scripted]:
    """A fresh pool to submit to and break. When the test returns, the jobs finish and every check runs."""
    from chaos.model.errors import InputError, Unsupported
    from chaos.workflows.scripted import Scripted, settings_of

    item, marker = request.node, request.node.get_closest_marker("chaos")
    suite = _suite(request.config)
    try:
        change, promises = settings_of(marker.args, marker.kwargs) if marker else settings_of((), {})
        own = {key: marker.kwargs[key] for key in ("checks", "probes") if marker and key in marker.kwargs}
        session = item.stash[_SESSION] = suite.open(
            item.nodeid, inspect.getdoc(request.function) or "", change, promises, **own
        )
    except Unsupported as reason:
        pytest.skip(str(reason))
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    try:
        ready = False
        with session.guarded():
            session.begin(timeout=request.config.option.chaos_timeout)
            ready = True
        if not ready:
            _report(_close(item), suite)
        yield Scripted(session, change)
    except Unsupported as reason:
        _report(_close(item, skipped=str(reason)), suite)
    finally:
        if _SESSION in item.stash:
            _close(item)


def _is_an_assertion(error: BaseException) -> bool:
    """Of the test itself: one of the harness's, or in a fault's hook, says nothing about the pool."""
    if not isinstance(error, AssertionError | pytest.fail.Exception) or isinstance(
        error, pytest.xfail.Exception
    ):
        return False
    engine = Path(__file__).with_name("engine")
    frames = traceback.extract_tb(error.__traceback__)
    return not any(
        Path(frame.filename).is_relative_to(engine) and frame.name != "guarded" for frame in frames
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """The checks run as part of the test, so that a finding fails it rather than its teardown."""
    if _SESSION not in item.stash:
        return (yield)
    from chaos.model.errors import Unsupported

    session, skipped = item.stash[_SESSION], None
    try:
        with session.guarded():
            yield
            session.finish()
    except Unsupported as reason:
        skipped = str(reason)
    except pytest.skip.Exception as reason:
        _close(item, skipped=str(reason))
        raise
    except BaseException as error:
        if _is_an_assertion(error):
            session.recorder.assertion(str(error).strip() or "An assertion with no message failed.")
        else:
            session.recorder.problem(f"The test ended with {type(error).__name__}.")
        raise
    return _report(_close(item, skipped=skipped), _suite(item.config))


def pytest_sessionfinish(session: pytest.Session) -> None:
    if suite := session.config.stash.get(_SUITE, None):
        from chaos.report.files import write_reports

        write_reports(suite.folder, suite.result)
        if suite.result.left_behind:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if suite := config.stash.get(_SUITE, None):
        for leftover in suite.result.left_behind:
            terminalreporter.line(f"Left on the pool: {leftover}. Run: htcondor-chaos heal", red=True)
        terminalreporter.line(f"htcondor-chaos report: {os.path.relpath(suite.folder / 'report.html')}")
