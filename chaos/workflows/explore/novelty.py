"""What a case showed: the runs of events of its jobs, and the kinds of lines in its daemons' logs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from chaos.logs.daemon import daemon_of_file
from chaos.logs.events import read_events
from chaos.model.events import Code

_ROUTINE = (Code.IMAGE_SIZE, Code.FILE_TRANSFER)
_RUN_LENGTH = 3
_WORDS = 6
# Anything with a digit, an address or a path differs from run to run.
_PLAIN_WORD = re.compile(rb"(?<!\S)[A-Za-z_:()]{2,}(?!\S)")


def _event_runs(folder: Path) -> Iterator[str]:
    for log in folder.glob("jobs/*/events.log"):
        codes = defaultdict(list)
        for event in read_events(log):
            if event.code not in _ROUTINE:
                codes[event.job].append(f"{event.code:03}")
        for story in codes.values():
            runs = (story[start : start + _RUN_LENGTH] for start in range(len(story) - _RUN_LENGTH + 1))
            yield from (f"{log.parent.name}: {' '.join(run)}" for run in runs)


def _messages(folder: Path) -> Iterator[str]:
    for log in folder.glob("nodes/*/log/*"):
        if daemon := daemon_of_file(log.name):
            for line in set(log.read_bytes().splitlines()):
                yield f"{daemon}: {b' '.join(_PLAIN_WORD.findall(line[:300])[:_WORDS]).decode()}"


def behaviours(folder: Path) -> set[str]:
    return {*_event_runs(folder), *_messages(folder)}
