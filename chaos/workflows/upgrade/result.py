"""All that an upgrade found, and the one verdict that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from chaos.model.findings import Verdict, worst
from chaos.model.results import CaseResult, ExitStatus, RunResult
from chaos.workflows.compare import Comparison
from chaos.workflows.upgrade.rolling import BACK, FORWARD
from chaos.workflows.upgrade.settings import SettingChanges
from chaos.workflows.upgrade.upstream_check import Remark

OLD, NEW, ROLLING = "from", "to", "rolling"
"""The runs' folders."""


@dataclass(frozen=True)
class UpgradeResult:
    old: RunResult
    new: RunResult
    comparison: Comparison
    settings: SettingChanges
    rolling: RunResult | None
    """None if it wasn't asked for."""
    interrupted: bool = False
    way_back_required: bool = False
    remarks: Sequence[Remark] = ()
    """What `condor_upgrade_check` said."""
    gaps: Sequence[str] = ()
    """What the upgrade itself left out, a sentence each."""

    @property
    def runs(self) -> dict[str, RunResult]:
        return {OLD: self.old, NEW: self.new} | ({ROLLING: self.rolling} if self.rolling else {})

    @property
    def directions(self) -> list[CaseResult]:
        """The last try at each direction of the rolling upgrade. Earlier ones were inconclusive."""
        return list({case.id: case for case in self.rolling.cases}.values()) if self.rolling else []

    def _direction(self, name: str) -> Verdict:
        """Skipped only if it wasn't tried. One that the pool couldn't host has proved nothing."""
        return next((worst([case.verdict]) for case in self.directions if case.id == name), Verdict.SKIPPED)

    @property
    def rolling_verdict(self) -> Verdict:
        return self._direction(FORWARD)

    @property
    def way_back_verdict(self) -> Verdict:
        return self._direction(BACK)

    @property
    def rejected(self) -> dict[str, str]:
        """What the new version said of each case's submit file or DAG that it refused."""
        return {one.id: one.new.rejections[-1] for one in self.comparison.differences if one.new.rejections}

    @property
    def not_tested(self) -> list[str]:
        cases = (*self.new.cases, *self.old.cases, *self.directions)
        skipped: dict[str, list[str]] = {}
        for one in self.comparison.differences:
            if one.untested:
                skipped.setdefault(one.new.runs[0].reason.rstrip("."), []).append(one.id)
        told = [*self.gaps, *(sentence for case in cases for sentence in case.not_tested)]
        for why, (first, *others) in skipped.items():
            which = f"{first} and {len(others)} more were" if others else f"{first} was"
            told.append(f"{which} skipped: {why}.")
        if self.rolling is None:
            told.append("No live pool was upgraded, so a pool of mixed versions wasn't tried.")
        elif self.way_back_verdict is Verdict.SKIPPED:
            told.append("The way back to the old version wasn't tried.")
        if self.settings.added is None:
            why = self.settings.unread or "they aren't read from existing machines"
            told.append(f"The defaults weren't compared: {why}.")
        return list(dict.fromkeys(told))

    @property
    def left_behind(self) -> list[str]:
        return [item for run in self.runs.values() for item in run.left_behind]

    @property
    def verdict(self) -> Verdict:
        doubts = [Verdict.INCONCLUSIVE] if self.interrupted or self.settings.unread else []
        back = [self.way_back_verdict] if self.way_back_required else []
        return worst([self.comparison.verdict, self.rolling_verdict, *back, *doubts])

    @property
    def exit_status(self) -> ExitStatus:
        return ExitStatus.LEFT_BEHIND if self.left_behind else ExitStatus.of(self.verdict)

    def as_data(self) -> dict[str, Any]:
        def pool(run: RunResult, folder: str) -> dict[str, Any]:
            versions = sorted({version for case in run.cases for version in case.condor_versions})
            return {"pool": run.pool, "condor_versions": versions, "run": folder}

        return self.comparison.as_data() | {
            "verdict": self.verdict,
            "from": pool(self.old, OLD),
            "to": pool(self.new, NEW),
            "rolling_upgrade": self.rolling_verdict,
            "way_back": self.way_back_verdict,
            "rejected": self.rejected,
            "changed_defaults": self.settings.defaults,
            "new_defaults": self.settings.added,
            "retired_settings": self.settings.retired,
            "settings_unread": self.settings.unread,
            "upgrade_check": self.remarks,
            "not_tested": self.not_tested,
            "interrupted": self.interrupted,
            "command": self.new.command,
        }
