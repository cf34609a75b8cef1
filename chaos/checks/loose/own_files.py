"""Knows the harness's own runs and reports among loose files, so that none is read as a log."""

import json
import os
import re
from pathlib import PurePath

from chaos.logs.sources import Source
from chaos.model.evidence import CASE_FILE
from chaos.model.results import RESULT_FILE
from chaos.model.text import MEBIBYTE, decode

_KEYS = {RESULT_FILE: {"format", "verdict", "cases"}, CASE_FILE: {"format", "id", "tag"}}
_BEGINNINGS = {RESULT_FILE: r'"format": ?\d+,\s*"verdict"', CASE_FILE: r'"id": ?".*",\s*"tag"'}
_LARGEST_RECORD = 16 * MEBIBYTE
_REPORT_NAME = re.compile(
    r"summary\.md|history\.jsonl|(result|case|comparison|nightly|signatures|audit)\.json"
)
_REPORT_START = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|testsuite)")


def is_report(source: Source) -> bool:
    """A report quotes logs, and a web page may."""
    return bool(
        _REPORT_NAME.fullmatch(os.path.basename(source.name)) or _REPORT_START.match(source.peek(512))
    )


def _is_record(source: Source, name: str) -> bool:
    """A job's own output may be called result.json too. One of ours that was cut short still counts."""
    if re.match(rf"\s*{{\s*{_BEGINNINGS[name]}", decode(source.peek(4096))):
        return True
    try:
        data = json.loads(decode(source.peek(_LARGEST_RECORD)))
    except (ValueError, RecursionError):
        return False
    return isinstance(data, dict) and _KEYS[name] <= data.keys()


class StoredRuns:
    """The folders of the runs and cases that have been met, on disk or in archives."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[PurePath, str]] = {RESULT_FILE: {}, CASE_FILE: {}}
        self._doubtful: dict[PurePath, str] = {}

    def note(self, source: Source) -> None:
        folder, name = os.path.split(source.name)
        if name in _KEYS:
            place = PurePath(os.path.abspath(folder))
            if _is_record(source, name):
                self._folders[name][place] = folder or "."
            elif name == RESULT_FILE:
                self._doubtful[place] = folder or "."

    def _runs(self) -> dict[PurePath, str]:
        # A damaged result.json beside a case is that of a run, which its other cases mustn't stand for.
        parents = {place.parent for place in self._folders[CASE_FILE]} & self._doubtful.keys()
        return self._folders[RESULT_FILE] | {place: self._doubtful[place] for place in parents}

    def hold(self, name: str) -> bool:
        known = [folders for folders in self._folders.values() if folders]
        parents = PurePath(os.path.abspath(name)).parents if known else ()
        return any(parent in folders for parent in parents for folders in known)

    @property
    def folders(self) -> tuple[str, ...]:
        """Of each run, and of each case that lies in none."""
        runs = self._runs()
        alone = (name for place, name in self._folders[CASE_FILE].items() if place.parent not in runs)
        return tuple(sorted({*runs.values(), *alone}))
