"""Answers requests from standard input, one JSON line each, until the input ends."""

import json
import os
import sys
import threading
import time
from typing import Any, Callable, Dict, Set, TypeVar

OPERATIONS: Dict[str, Callable[..., Any]] = {}
_IN_TURN: Set[str] = set()
Function = TypeVar("Function", bound=Callable[..., Any])


def operation(function: Function) -> Function:
    OPERATIONS[function.__name__] = function
    return function


def blocking_operation(function: Function) -> Function:
    """One that waits with Python's lock held, as HTCondor's bindings do. No request is read meanwhile.

    A thread that asks for that lock wakes every 5 ms, which would keep the pool's time from jumping.
    """
    _IN_TURN.add(function.__name__)
    return operation(function)


def real_seconds() -> float:
    """The accelerated clock leaves this one alone."""
    return time.clock_gettime(time.CLOCK_MONOTONIC_RAW)


def serve() -> None:
    # Libraries and children must not write into the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.chdir("/")
    os.umask(0o022)
    os.environ["PATH"] = os.environ.get("PATH", "/usr/bin:/bin") + ":/usr/sbin:/sbin"
    writing = threading.Lock()

    def answer(number: int, name: str, args: Dict[str, Any]) -> None:
        try:
            line = json.dumps({"id": number, "value": OPERATIONS[name](**args)})
        except Exception as error:
            line = json.dumps({"id": number, "error": str(error) or type(error).__name__})
        with writing:
            answers.write(line.encode() + b"\n")
            answers.flush()

    for request in sys.stdin.buffer:
        number, name, args = json.loads(request.decode())
        if name in _IN_TURN:
            answer(number, name, args)
        else:
            threading.Thread(target=answer, args=(number, name, args), daemon=True).start()
    os._exit(0)
