"""Pre-upgrade validation: the same cases on two pools, a rolling upgrade, and the settings that change."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chaos.engine.plan import PlannedCase, plan
from chaos.engine.runner import Listener, RunOptions
from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.findings import Verdict
from chaos.model.results import RunResult
from chaos.providers import provider_of
from chaos.providers.spec import PoolSpec, with_folders
from chaos.scenario.experiment import Case
from chaos.workflows import repeats
from chaos.workflows.compare import COMPARISON_FILE, Change, Comparison, sides_of
from chaos.workflows.upgrade.result import NEW, OLD, ROLLING, UpgradeResult
from chaos.workflows.upgrade.rolling import BACK, FORWARD, Procedure, RollingRun
from chaos.workflows.upgrade.settings import SettingChanges, own_settings, own_words, setting_changes
from chaos.workflows.upgrade.upstream_check import CheckedRun, UpstreamCheck
from chaos.workloads.own import own_workloads


def plan_upgrade(
    experiments: Sequence[str],
    parameters: Sequence[str],
    submits: Sequence[str],
    dags: Sequence[str],
    copy: Sequence[str] = (),
    expect: Sequence[str] = (),
) -> list[PlannedCase]:
    """Each of the user's files is one more case, with no fault."""
    cases = plan(experiments or ([] if submits or dags else ["all"]), parameters=parameters)
    for workload in own_workloads(submits, dags, copy, expect):
        name, number = Path(workload.path).name, 1
        planned = PlannedCase(f"own[{name}]", Case([workload]), f"{workload.path}, with no fault.")
        while any(planned.folder_name.lower() == other.folder_name.lower() for other in cases):
            number += 1
            planned = replace(planned, id=f"own[{name}~copy{number}]")
        cases.append(planned)
    return cases


def with_config(spec: PoolSpec, folder: Path | None) -> PoolSpec:
    return with_folders(spec, config_dir=folder)


class Upgrade:
    """Making one does what can fail on bad input, and starts no pool."""

    def __init__(
        self,
        old: PoolSpec,
        new: PoolSpec,
        procedure: Procedure | None,
        options: RunOptions,
        listener: Listener,
    ) -> None:
        if procedure and (existing := next((spec for spec in (old, new) if provider_of(spec).shared), None)):
            raise InputError(
                f"Pool {existing.name} has existing machines, which can't be replaced. Pass --no-rolling."
            )
        new = new.as_candidate()
        self._specs, self._procedure, self._options, self._listener = (old, new), procedure, options, listener
        self._check = UpstreamCheck()
        self._runs = {
            OLD: CheckedRun(old, options, listener, self._check, "old"),
            NEW: CheckedRun(new, options, listener, self._check, "new"),
        }
        self._rolling = procedure and RollingRun(old, new, procedure, options, listener)
        self._own = [setting for spec in (old, new) for setting in own_settings(spec)]
        self._words = own_words(new)

    def _settings(self) -> SettingChanges:
        old, new = (provider_of(spec, self._listener.progress).release() for spec in self._specs)
        return (
            setting_changes(old.image, new.image, self._own, self._words) if old and new else SettingChanges()
        )

    def _compare(
        self, cases: Sequence[PlannedCase], folder: Path, results: dict[str, RunResult]
    ) -> Comparison:
        """Adds the cases and their repeats to `results`."""
        due = dict.fromkeys(self._runs, cases)
        while True:
            for (name, run), spec in zip(self._runs.items(), self._specs, strict=True):
                if due[name] or name not in results:
                    what = "Repeating" if due[name] is not cases else "Running"
                    self._listener.progress(
                        f"{what} {len(due[name])} case{'s' * (len(due[name]) != 1)} on pool {spec.name}."
                    )
                    results[name] = run.execute(due[name], folder / name, results.get(name))
            comparison = Comparison.of(*(sides_of(folder / name, results[name]) for name in (OLD, NEW)))
            found = [one for one in comparison.differences if any(one.id == case.id for case in cases)]
            wanted = {
                OLD: [one.id for one in found if repeats.wants_repeat(one, one.old, one.new)],
                NEW: [one.id for one in found if repeats.wants_repeat(one, one.new, one.old)],
            }
            if self._options.interrupt.is_set() or not any(wanted.values()):
                return comparison
            due = {name: repeats.again(cases, wanted[name], results[name]) for name in wanted}

    def _choose_cargo(self, cases: Sequence[PlannedCase], comparison: Comparison) -> None:
        """A file that fails in a quiet pool would only fail the rolling upgrade for the same reason."""
        passed = {one.id: one.old.runs[-1] for one in comparison.having(Change.UNCHANGED)}
        for case in cases:
            if not self._rolling or not case.id.startswith("own[") or case.steps:
                continue
            if case.id in passed:
                self._rolling.carry(case.workloads[0], passed[case.id].pool_seconds)
            else:
                self._rolling.leave_out(case.workloads[0], "it didn't pass on both versions.")

    def _roll(self, folder: Path) -> RunResult | None:
        if not (self._rolling and self._procedure):
            return None
        result = None
        for name in (FORWARD, BACK) if self._procedure.way_back != "skip" else (FORWARD,):
            self._listener.progress("Trying the way back." if name == BACK else "Upgrading a live pool.")
            for repetition in range(1, repeats.MOST_RUNS + 1):
                result = self._rolling.roll(name, repetition, folder, result)
                told = result.cases[-1].verdict is not Verdict.INCONCLUSIVE or self._rolling.stalls > 1
                if told or self._options.interrupt.is_set():
                    break
            if result and result.cases[-1].verdict is not Verdict.PASS:
                break
        return result

    def execute(self, cases: Sequence[PlannedCase], folder: Path) -> UpgradeResult:
        settings = self._settings()
        results: dict[str, RunResult] = {}
        # The first case goes ahead, since every other would wait just as long for a canary that never runs.
        comparison, gaps = self._compare(cases[:1], folder, results), []
        if cases[1:] and any(one.new.runs_no_job and one.old.ran_a_canary for one in comparison.differences):
            gaps.append(f"No case but the first of {len(cases)} was run, because the new pool runs no job.")
        elif cases[1:]:
            comparison = self._compare(cases[1:], folder, results)
        self._choose_cargo(cases, comparison)
        rolling = self._roll(folder / ROLLING)
        interrupted = self._options.interrupt.is_set()
        required = self._procedure is not None and self._procedure.way_back == "require"
        result = UpgradeResult(
            results[OLD],
            results[NEW],
            comparison,
            settings,
            rolling,
            interrupted,
            required,
            self._check.remarks,
            (*gaps, *self._check.not_tested()),
        )
        stored.save(folder / COMPARISON_FILE, result.as_data())
        return result
