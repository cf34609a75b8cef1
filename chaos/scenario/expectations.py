"""What a case is held to beyond the built-in checks: promises, the user's own checks, and their probes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chaos.checks.own import OwnCheck, installed_check, name_of
from chaos.model.case import CaseRecord, Promise, Role
from chaos.model.errors import InputError
from chaos.scenario import values
from chaos.scenario.nodes import Selector
from chaos.scenario.promises import AnyPromise, leaves_nothing_in, recovers_within


@dataclass(frozen=True)
class Probe:
    """A command that is run on nodes before the jobs are submitted, and again at the end.

    A string goes to `sh -c`, and a list is run with no shell. It runs as root on each Linux node that `on`
    selects, or on all. Any status but 0 is a failure of the probe. Checks read it with `evidence.probed`.
    """

    command: str | Sequence[str]
    on: Selector | None = None

    def __post_init__(self) -> None:
        words = [self.command] if isinstance(self.command, str) else self.command
        if (
            not isinstance(words, list | tuple)
            or not words
            or not all(w and isinstance(w, str) for w in words[:1])
        ):
            values.refuse("a probe", 'a command, such as "ls /scratch" or ["ls", "/scratch"]', self.command)
        if not all(isinstance(word, str) and "\0" not in word for word in words):
            values.refuse("each word of a probe", "text", self.command)
        fixed = isinstance(self.on, Selector) and self.on == Selector(self.on.role, name=self.on.name)
        if self.on is not None and not fixed:
            values.refuse(
                "on=", "nodes.execute(), nodes.access_point(), nodes.manager() or nodes.named()", self.on
            )

    @property
    def argv(self) -> Sequence[str]:
        return ["sh", "-c", self.command] if isinstance(self.command, str) else self.command

    def runs_on(self, name: str, roles: Sequence[Role]) -> bool:
        return self.on is None or (self.on.role in (None, *roles) and self.on.name in (None, name))


def checks_of(given: Any) -> tuple[OwnCheck, ...]:
    """A name stands for the check of an installed package."""
    if not isinstance(given, list | tuple) or not all(isinstance(one, str) or callable(one) for one in given):
        raise InputError(
            "checks should be a list of functions, such as [no_core_files], with no () after them"
        )
    checks = tuple(installed_check(one) if isinstance(one, str) else one for one in given)
    names = [name_of(check) for check in checks]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two checks are called {twice}. Findings go by that name, so rename one")
    return checks


def probes_of(given: Any) -> dict[str, Probe]:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) and name for name in given):
        raise InputError('probes should look like {"cores": "find /var/log/condor -name core*"}')
    return {name: probe if isinstance(probe, Probe) else Probe(probe) for name, probe in given.items()}


def promises_of(given: Any) -> tuple[AnyPromise, ...]:
    if not isinstance(given, list | tuple) or not all(isinstance(one, AnyPromise) for one in given):
        raise InputError(
            "promises should be a list such as [Promise.NO_RERUN, promises.recovers_within(600)]"
        )
    return tuple(given)


@dataclass(frozen=True)
class Expectations:
    promises: Sequence[AnyPromise] = ()
    checks: Sequence[Callable[..., Any]] = ()
    probes: Mapping[str, Probe] = field(default_factory=dict)

    def written_into(self, record: CaseRecord) -> CaseRecord:
        """The record names the checks, and never holds their code."""
        limits = [one.seconds for one in self.promises if isinstance(one, recovers_within)]
        return replace(
            record,
            promises=(*record.promises, *(one for one in self.promises if isinstance(one, Promise))),
            recovers_within=min(limits, default=None),
            watched=tuple({one.folder: None for one in self.promises if isinstance(one, leaves_nothing_in)}),
            checks=tuple(map(name_of, self.checks)),
        )
