"""Runs the user's own checks: functions of the evidence, from an experiment or from an installed package."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import Any

from chaos.checks import codes
from chaos.checks.rules.proofs import shown
from chaos.model import plugins
from chaos.model.errors import InputError, ProbeFailed
from chaos.model.evidence import Evidence
from chaos.model.findings import Finding

OwnCheck = Callable[[Evidence], Iterable[str | Finding] | str | bool | None]
"""It yields or returns a sentence for each thing that is wrong, or fails an `assert`."""
_MOST_FINDINGS = 20


def name_of(check: Callable[..., Any]) -> str:
    """Its findings have the code `promises/NAME`."""
    inner = check.func if isinstance(check, partial) else check
    name = getattr(check, "__name__", None) or getattr(inner, "__name__", type(inner).__name__)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError("a check needs a name for its findings, so write it with def and not with lambda")
    return str(name)


def installed_check(name: str) -> OwnCheck:
    found = plugins.load(plugins.CHECKS, name)

    @wraps(found)
    def check(evidence: Evidence) -> Any:
        return found(evidence)

    check.__name__ = name
    return check


def findings(evidence: Evidence, at_hand: Sequence[OwnCheck]) -> Iterator[Finding]:
    """Of each check that the case had. One that isn't at hand or installed rules out a pass."""
    given = {name_of(check): check for check in at_hand}
    for name in evidence.case.checks:
        if name not in given and name not in plugins.names(plugins.CHECKS):
            yield codes.CHECK_MISSING(
                f"The case had the check {name}, which is never run from a stored folder."
            )
            continue
        found: list[Finding] = []
        try:
            found.extend(_results(name, (given.get(name) or installed_check(name))(evidence)))
        except AssertionError as error:
            found.append(_finding(name, str(error) or "an assertion failed."))
        except ProbeFailed as error:
            found.append(codes.PROBE_FAILED["promises"](f"{name}: {shown(str(error).encode())}"))
        except (Exception, SystemExit) as error:  # it has proved nothing, and the other checks still count
            found.append(codes.CHECK_CRASHED(f"The check {name} crashed: {shown(repr(error).encode())}"))
        # The gravest are kept, should there be many.
        yield from sorted(found, key=lambda one: (one.severity != "error", not one.inconclusive))[
            :_MOST_FINDINGS
        ]


def _finding(name: str, sentence: str) -> Finding:
    return replace(codes.OWN_CHECK, name=name)(f"{name}: {shown(' '.join(sentence.split()).encode())}")


def _results(name: str, result: Any) -> Iterator[Finding]:
    if result is False:
        result = "it returned False."
    for one in (
        () if result is None or result is True else [result] if isinstance(result, str | Finding) else result
    ):
        if not isinstance(one, str | Finding):
            raise TypeError(f"it gave {one!r}, where a sentence or a Finding is wanted")
        if one != "":
            yield one if isinstance(one, Finding) else _finding(name, one)
