"""Since which night each case has failed, and what changed on that night."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.findings import Verdict
from chaos.workflows.compare import Change, Comparison, Side

NIGHTLY_FILE = "nightly.json"


@dataclass(frozen=True)
class Inputs:
    """A digest of each thing that a night was given, under its name in a sentence. No content is kept."""

    common: Mapping[str, str] = field(default_factory=dict)
    cases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def of(self, case: str) -> dict[str, str]:
        return {**self.common, **self.cases.get(case, {})}


@dataclass(frozen=True)
class Onset:
    night: str
    """The first on which the case failed as it does now."""
    before: str | None = None
    """The last night before that which judged the case."""
    passed_before: bool = False
    changes: tuple[str, ...] = ()
    """What differed between the two."""
    changes_known: bool = False
    """Both nights recorded their inputs."""


@dataclass(frozen=True)
class _Stored:
    """What history needs of `nightly.json`. Other runs and the first release's nights have neither."""

    failing_since: Mapping[str, Onset] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=Inputs)


@dataclass(frozen=True)
class _Turn:
    night: str
    side: Side
    inputs: Mapping[str, str]

    @property
    def versions(self) -> str:
        return ", ".join(sorted({version for run in self.side.runs for version in run.condor_versions}))


def _changes(old: _Turn, new: _Turn) -> Iterator[str]:
    if old.versions != new.versions:
        yield f"HTCondor went from {old.versions or 'unknown'} to {new.versions or 'unknown'}"
    for name in {**new.inputs, **old.inputs} if old.inputs and new.inputs else ():
        if name not in old.inputs:
            yield f"{name} was added"
        elif name not in new.inputs:
            yield f"{name} was removed"
        elif old.inputs[name] != new.inputs[name]:
            yield f"{name} changed"


def _onset(old: _Turn | None, new: _Turn, running: Onset | None) -> Onset:
    if old is None:
        return running or Onset(new.night)
    (difference,) = Comparison.of({"": old.side}, {"": new.side}).differences
    if running and difference.change is not Change.REGRESSED:
        return running
    known = bool(old.inputs and new.inputs)
    return Onset(new.night, old.night, running is None, tuple(_changes(old, new)), known)


@dataclass(frozen=True)
class History:
    onsets: Mapping[str, Onset] = field(default_factory=dict)
    """Of the cases that failed when they were last judged."""
    last: Mapping[str, _Turn] = field(default_factory=dict)

    def with_night(self, night: str, sides: Mapping[str, Side], inputs: Inputs) -> "History":
        onsets, last = dict(self.onsets), dict(self.last)
        for case, side in sides.items():
            if side.conclusive:
                last[case], running = _Turn(night, side, inputs.of(case)), onsets.pop(case, None)
                if side.having(Verdict.FAIL):
                    onsets[case] = _onset(self.last.get(case), last[case], running)
        return History(onsets, last)

    def with_stored(self, folder: Path, sides: Mapping[str, Side]) -> "History":
        """What a night wrote down counts, since the nights that it knew of may be gone by now."""
        folder = folder if folder.is_dir() else folder.parent
        try:
            known = stored.load_optional(folder / NIGHTLY_FILE, _Stored) or _Stored()
        except InputError:  # its verdicts still count
            known = _Stored()
        history = self.with_night(folder.resolve().name, sides, known.inputs)
        return replace(history, onsets={**history.onsets, **known.failing_since})
