"""A stretch of a user's file that knows its place, for messages and for pointing paths at copies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Passage:
    path: Path
    start: int
    text: str = field(compare=False)
    line: int = field(default=1, compare=False)

    def part(self, start: int, end: int | None = None) -> "Passage":
        line = self.line + self.text.count("\n", 0, start)
        return Passage(self.path, self.start + start, self.text[start:end], line)

    def split(self, pattern: re.Pattern[str]) -> Iterator["Passage"]:
        line, counted = self.line, 0
        for match in pattern.finditer(self.text):
            line, counted = line + self.text.count("\n", counted, match.start()), match.start()
            yield Passage(self.path, self.start + match.start(), match[0], line)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"
