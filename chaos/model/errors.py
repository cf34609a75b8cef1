"""The errors that reach a user as one message, without a traceback."""

import difflib
import os
import traceback
from collections.abc import Iterable


class ChaosError(Exception):
    """Its text is complete: what went wrong, where, and what to do."""


class InputError(ChaosError):
    """Bad usage or a bad file. Exit status 2."""


class PoolError(ChaosError):
    """The pool or a node didn't do as asked, so the case can't tell anything."""


class ProbeFailed(ChaosError):
    """A check asked for what a probe couldn't tell, so the case is inconclusive."""


class Unsupported(ChaosError):
    """This pool can't host the case, which is skipped."""


class LeftBehind(ChaosError):
    """Something of an earlier run is still on the pool. Exit status 4."""


CRASHES = (Exception, SystemExit)
"""What a bug may raise. A user's code may call sys.exit, whose status isn't the run's."""


def crash_text(error: BaseException) -> str:
    """An exception that nobody expected, and where it was raised, on one line."""
    said = " ".join(traceback.format_exception_only(error)[-1].split())[:500]
    frames = traceback.extract_tb(error.__traceback__)
    places = (f"{one.name} ({os.path.basename(one.filename)}:{one.lineno})" for one in frames[:-3:-1])
    return f"{said}, in {', from '.join(places)}" if frames else said


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known word, or lists them all."""
    choices = sorted(known)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."
