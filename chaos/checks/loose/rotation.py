"""Joins the files of a rotated log, so that a job may begin in one and end in the next."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from chaos.checks import codes
from chaos.logs.reader import Log
from chaos.model.findings import Finding

_SUFFIX = re.compile(r"(?:\.(?:(old)|(\d{1,3}))|[.-](\d{8}(?:T\d{6})?))?(?:\.(?:gz|bz2|xz))?$")


def _place(name: str) -> tuple[str, tuple[int, int, str]]:
    """The log's own name, and a key that sorts its files from oldest to newest."""
    suffix = _SUFFIX.search(name)
    old, number, date = suffix.groups() if suffix else (None, None, None)
    return _SUFFIX.sub("", name), (not (old or number or date), -int(number or 0), date or "")


class Rotation:
    def __init__(self, logs: list[Log]) -> None:
        self.unfinished: set[Log] = set()
        """Files that go on in one that wasn't given."""
        self.newest: dict[Log, Log] = {}
        """For each file, the last that continues it without a gap."""
        self.gaps: list[Finding] = []
        for chain in _chains(logs):
            self._join(chain)

    def _join(self, chain: list[Log]) -> None:
        joined = [chain[0]]
        for older, newer in pairwise(chain):
            before, after = older.ledger.sequence, newer.ledger.sequence
            if before and after and after > before + 1:
                summary = (
                    f"{after - before - 1} rotated file(s) between {older.file} and {newer.file} are missing."
                )
                self.gaps.append(codes.ROTATION_GAP(summary))
                self.unfinished.update(joined)
            for earlier in reversed(joined):
                newer.ledger.resume(earlier.ledger)
            joined.append(newer)
        last = chain[-1]
        self.newest |= dict.fromkeys(chain, last)
        if last.ledger.rotated or (last.ledger.sequence is not None and not _place(last.file)[1][0]):
            self.unfinished.update(chain)


def _chains(logs: list[Log]) -> Iterator[list[Log]]:
    chains: dict[object, list[Log]] = defaultdict(list)
    for log in logs:
        chains[_place(log.file)[0]].append(log)
    # Global event logs number themselves, whatever they have been renamed to.
    numbered: dict[str, list[Log]] = defaultdict(list)
    for log in logs:
        if log.ledger.sequence and len(chains[_place(log.file)[0]]) == 1:
            numbered[os.path.dirname(log.file)] += chains.pop(_place(log.file)[0])
    for chain in (*chains.values(), *numbered.values()):
        if all(log.ledger.sequence for log in chain):
            yield sorted(chain, key=lambda log: log.ledger.sequence or 0)
        else:
            yield sorted(chain, key=lambda log: _place(log.file)[1])
