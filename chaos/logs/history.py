"""Jobs in a schedd's history: the file itself, or `condor_history` as a table, -long, -json or -xml."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from chaos.logs import stamps
from chaos.logs.lines import Line
from chaos.logs.witness import Witness
from chaos.model.snapshot import JobStatus

_ATTRIBUTE = re.compile(rb"(ClusterId|ProcId|JobStatus|CompletionDate|EnteredCurrentStatus) = (\d{1,12})\s*$")
_ROW = re.compile(
    rb" *(\d{1,10}\.\d{1,10}) +\S+ +\d\d?/\d\d? +\d\d:\d\d +\d+\+\d\d:\d\d:\d\d +[CX] +"
    rb"(\d\d?/\d\d? +\d\d:\d\d)?"
)


def witness_of(ad: Mapping[str, Any], file: str, line: int) -> Witness | None:
    """What a job ad proves, if it is of a job that has ended."""
    cluster, proc, status = (ad.get(name) for name in ("ClusterId", "ProcId", "JobStatus"))
    if type(cluster) is not int or type(proc) is not int:
        return None
    if status not in (JobStatus.COMPLETED, JobStatus.REMOVED):
        return None
    when = ad.get("CompletionDate") or ad.get("EnteredCurrentStatus")
    stamp = stamps.Stamp.of_epoch(when) if isinstance(when, int | float) else None
    text = f"ClusterId = {cluster}, ProcId = {proc}, JobStatus = {status}".encode()
    return Witness(f"{cluster}.{proc}", "the history", stamp, file, line, text)


class HistoryLog:
    def __init__(self, file: str) -> None:
        self.file = file
        self.gone: list[Witness] = []
        self._ad: dict[str, int] = {}
        self._line = 0

    def add(self, ad: Mapping[str, Any], line: int) -> None:
        if witness := witness_of(ad, self.file, line):
            self.gone.append(witness)

    def feed(self, lines: Iterable[Line]) -> None:
        for number, _, text in lines:
            if attribute := _ATTRIBUTE.match(text):
                if attribute[1].decode() in self._ad:
                    self.close()
                self._line = self._line if self._ad else number
                self._ad[attribute[1].decode()] = int(attribute[2])
            elif self._ad and (text.startswith(b"***") or not text.strip()):
                # An epoch is one attempt of a job that may still be in the queue.
                if text.startswith(b"*** EPOCH"):
                    self._ad = {}
                self.close()
            elif b"+" in text and (row := _ROW.match(text)):
                stamp = stamps.parse(b" ".join(row[2].split()) + b":59") if row[2] else None
                self.gone.append(
                    Witness(row[1].decode(), "the history", stamp, self.file, number, text[:300])
                )

    def close(self) -> None:
        self.add(self._ad, self._line)
        self._ad = {}
