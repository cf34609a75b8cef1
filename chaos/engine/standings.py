"""Writes `result.json` after each case, at a cost that hardly grows with the number of cases."""

import json
import os
import textwrap
from dataclasses import replace
from pathlib import Path

from chaos.model import stored
from chaos.model.results import RESULT_FILE, CaseResult, RunResult

_NO_CASES = '\n "cases": [],'


class Standings:
    def __init__(self, folder: Path) -> None:
        self.path = folder / RESULT_FILE
        self._texts: dict[int, tuple[CaseResult, str]] = {}
        """By identity. Each holds on to its case, so that no other gets that identity."""

    def _text(self, case: CaseResult) -> str:
        if id(case) not in self._texts:
            self._texts[id(case)] = case, textwrap.indent(json.dumps(stored.plain(case), indent=1), "  ")
        return self._texts[id(case)][1]

    def save(self, result: RunResult) -> None:
        """The very file that `stored.save` would write, and like it in one step."""
        text = json.dumps(stored.plain(replace(result, cases=())), indent=1) + "\n"
        if cases := ",\n".join(map(self._text, result.cases)):
            text = text.replace(_NO_CASES, f'\n "cases": [\n{cases}\n ],', 1)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f".{RESULT_FILE}.{os.getpid()}")
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
