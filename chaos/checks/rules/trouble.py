"""Turns lines that match the catalogue into findings, for runs and loose files alike."""

import signal
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from os.path import dirname

from chaos.checks.rules.identity import cause, identity
from chaos.checks.rules.proofs import MOST_PROOFS, proof, shown
from chaos.logs.catalogue import BY_CODE
from chaos.logs.daemon import Hit
from chaos.logs.stamps import Stamp
from chaos.model.findings import Finding

LOOP_DEATHS = 3
LOOP_GAP = 2 * 3600
"""Deaths further apart are separate incidents. The master waits up to an hour to restart a daemon."""

_ONE_PER_JOB = ("shadow", "starter", "dagman")
_FATAL = ("assertion", "parallel_shadow_assertion", "exception", "crash")
_SEGMENTATION_FAULT = int(signal.SIGSEGV)


def crash_loops(hits: Iterable[Hit]) -> Iterator[Hit]:
    """One more hit for each death of a daemon that dies again and again, from the file that saw most."""
    deaths: dict[tuple[str | None, str], list[Hit]] = defaultdict(list)
    for hit in hits:
        if hit.entry.death and hit.daemon not in _ONE_PER_JOB:
            seen = deaths[hit.daemon, hit.file]
            # An EXCEPT that dumps its stack is one death.
            if not (seen and hit.entry.code == "crash" != seen[-1].entry.code and hit.pid == seen[-1].pid):
                seen.append(hit)
    loops: dict[str | None, list[Hit]] = defaultdict(list)
    bugs = {hit.daemon: hit.known_bug for seen in deaths.values() for hit in seen if hit.known_bug}
    for (daemon, _), seen in deaths.items():
        loops[daemon] = max(loops[daemon], *_streaks(seen), key=len)
    for daemon, loop in loops.items():
        if len(loop) >= LOOP_DEATHS:
            entry = BY_CODE["crash_loop"]
            yield from (
                replace(hit, entry=entry, detail="", signal=None, known_bug=bugs.get(daemon)) for hit in loop
            )


def _streaks(deaths: list[Hit]) -> list[list[Hit]]:
    streaks = [[deaths[0]]]
    for hit in deaths[1:]:
        before = streaks[-1][-1].stamp
        if before and hit.stamp and before.utc == hit.stamp.utc and hit.stamp.since(before) > LOOP_GAP:
            streaks.append([])
        streaks[-1].append(hit)
    return streaks


def _with_stacks(hits: list[Hit]) -> list[Hit]:
    """On Windows a crash is in the log, and its stack in a file beside it, which holds only the latest."""
    merged = [hit for hit in hits if not hit.is_windows_stack]
    for stack in (hit for hit in hits if hit.is_windows_stack):
        same = [
            index
            for index, hit in enumerate(merged)
            if (hit.entry, hit.daemon, dirname(hit.file)) == (stack.entry, stack.daemon, dirname(stack.file))
            and hit.pid in (None, stack.pid)
        ]
        if same:
            merged[same[-1]] = replace(merged[same[-1]], detail=stack.detail, known_bug=stack.known_bug)
        else:
            merged.append(stack)
    return merged


def _with_causes(hits: list[Hit]) -> Iterator[Hit]:
    """A parent's report of a death names the bug that the child died of."""
    bugs = {(h.daemon, h.pid): h.known_bug for h in hits if h.entry.code in _FATAL and h.pid and h.known_bug}
    for hit in hits:
        unnamed = (hit.entry.death or hit.signal) and not hit.known_bug and hit.writer != hit.daemon
        yield replace(hit, known_bug=bugs.get((hit.daemon, hit.pid or 0))) if unnamed else hit


def _cause(hit: Hit) -> str:
    line = shown(hit.text) if hit.entry.code == "assertion" else ""
    return cause(hit.entry.code, shown(hit.detail.encode()), line) if hit.detail else ""


def findings(
    hits: Iterable[Hit], node: str | None = None, time: Callable[[Stamp | None], float | None] | None = None
) -> Iterator[Finding]:
    """One finding for each kind of message from each daemon. `time` gives a timestamp's pool time."""
    kinds: dict[object, list[Hit]] = defaultdict(list)
    for hit in _with_causes(_with_stacks(list(hits))):
        gist = _cause(hit)
        kinds[hit.entry.code, hit.entry.severity, hit.daemon, hit.signal, gist, hit.known_bug].append(hit)
    for group in kinds.values():
        first, entry = group[0], group[0].entry
        who = {None: "A daemon", "dagman": "DAGMan"}.get(first.daemon, f"The {first.daemon}")
        summary = f"{who} {entry.what}" + (f" (signal {first.signal})" if first.signal else "")
        summary += f", {len(group)} times" if len(group) > 1 else ""
        summary += f": {shown(first.detail.encode())}" if first.detail else "."
        yield Finding(
            entry.check,
            entry.severity,
            entry.code,
            summary,
            node=node,
            job=first.job,
            time=time(first.stamp) if time else None,
            count=len(group),
            proofs=tuple(proof(hit.file, hit.line, hit.text) for hit in group[:MOST_PROOFS]),
            advice=entry.advice,
            known_bug=first.known_bug,
            timing=entry.timing and first.signal != _SEGMENTATION_FAULT,
            identity=identity(f"{entry.check}/{entry.code}", first.daemon, _cause(first), first.signal),
            daemon=first.daemon,
        )
