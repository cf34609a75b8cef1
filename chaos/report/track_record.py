"""What docs/known-bugs.md says of each bug, for the reports that go to HTCondor's developers."""

import re
from functools import cache

from chaos.model.shipped import shipped
from chaos.model.text import read_text

_NAME = re.compile(r"`([\w/]+)`")
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")


@cache
def _rows() -> dict[str, dict[str, str]]:
    """By the name in a row's first cell, the cells of all its rows by their headings."""
    rows: dict[str, dict[str, str]] = {}
    headings: list[str] = []
    for line in read_text(shipped("docs") / "known-bugs.md").splitlines():
        cells = [_LINK.sub(r"\1", cell.strip()) for cell in line.strip("|").split(" | ")]
        if not line.startswith("|"):
            headings = []
        elif not headings:
            headings = cells
        elif name := _NAME.match(cells[0]):
            rows.setdefault(name[1], {}).update(zip(headings[1:], cells[1:], strict=False))
    return rows


def entry(bug: str | None) -> dict[str, str]:
    """`bug` is as a finding names it. Empty if the track record doesn't have it."""
    return _rows().get((bug or "").partition("/")[2], {})
