"""A fault that stops a master for long meets the packaged unit's watchdog, which isn't HTCondor's failure."""

import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chaos.faults.base import Target
from chaos.model.excuses import Effect, Excuse
from chaos.model.snapshot import Process


@dataclass(frozen=True)
class _Aborted:
    aborted: Sequence[Process] = ()


def lapsed(target: Target, masters: Sequence[Process]) -> str | None:
    """Whether the masters that the fault stopped are gone. That is kept for `excuses`."""
    there = {process.identity for process in target.node.host.processes()} if masters else set()
    if target.keep(_Aborted([master for master in masters if master.identity not in there])).aborted:
        return "the master was killed, as systemd's watchdog does to one that hangs"
    return None


def excuses(target: Target) -> Iterator[Excuse]:
    """A case that gets these has lapsed, so it can't pass by them."""
    for master in target.aimed(_Aborted).aborted:
        yield target.excuse(Effect.SIGNAL, daemon="master", pid=master.pid, signal=signal.SIGABRT.value)
        yield target.excuse(Effect.RESTART)
        yield from target.for_runs(Effect.RERUN)
