"""The lines in daemons' logs that say why a pool doesn't form, or a job doesn't run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Flag, auto


class Stage(Flag):
    """How far things got. A line that explains one stage is noise at another."""

    FORMING = auto()
    MATCHING = auto()
    STARTING = auto()


@dataclass(frozen=True)
class LogEnd:
    daemon: str
    """As in its settings, such as STARTD."""
    name: str
    """Such as `StartLog on ep1`."""
    text: str


@dataclass(frozen=True)
class _Obstacle:
    stages: Stage
    pattern: str
    daemons: tuple[str, ...] = ()
    """Whose logs it counts in. Empty for all."""


_ANY = Stage.FORMING | Stage.MATCHING | Stage.STARTING
_ONE_PER_JOB = ("STARTER", "SHADOW")
_LASTING = ("MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD", "SHARED_PORT")
_OBSTACLES = (
    _Obstacle(
        Stage.STARTING,
        r"USER_JOB_WRAPPER|Failed to execute|Create_Process\(.*failed|Cannot access"
        r"|[Hh]ook.*(?:failed|exited with status [1-9])"
        r"|(?:couldn't|Failed to) create (?:dir|execute)|init_user_ids\(\) failed",
        ("STARTER",),
    ),
    _Obstacle(_ANY, r"PERMISSION DENIED to .*(?:no matching ALLOW entry|matched \w+ DENY|policy denies)"),
    _Obstacle(_ANY, r'ERROR ".*" at line \d+ in file', _LASTING),
    _Obstacle(Stage.STARTING, r'ERROR ".*" at line \d+ in file', _ONE_PER_JOB),
    _Obstacle(
        Stage.MATCHING,
        r"Cannot access specified executable|CronJob: '.*' \(pid \d+\) exit_(?:signal|status)=[1-9]",
        ("STARTD",),
    ),
    _Obstacle(Stage.MATCHING, r"Group (?!<none>)\S+ - skipping, at or over quota", ("NEGOTIATOR",)),
    _Obstacle(Stage.MATCHING, r"Rejected \d+\.\d+ .*>: (?!no match found)", ("NEGOTIATOR",)),
    _Obstacle(
        Stage.MATCHING | Stage.STARTING,
        r"Request to claim resource refused|requirements not satisfied",
        ("STARTD",),
    ),
    _Obstacle(_ANY, r"authentication (?:of|with) \S+ .*(?:failed|did not result)|AUTHENTICATE:100[34]"),
    _Obstacle(
        Stage.FORMING | Stage.MATCHING,
        r"Can't find address|unknown host|Failed to (?:bind|listen)|[Cc]annot execute|Create_Process.*failed",
        _LASTING,
    ),
)
"""The most telling first."""
_MOST = 3
_CRON_ERRORS = "lines of standard error, which follow"
_STAMPED = re.compile(r"\d\d?/\d\d?[/ ]|\d{4}-\d\d-\d\d|\d{10}\b")
_MOST_CRON_LINES = 200


def _cron_complaint(lines: list[str]) -> str | None:
    """The last line that a failed cron job wrote to its standard error. `lines` follow its exit."""
    for number, line in enumerate(lines):
        if "exit_s" in line:
            break
        if _CRON_ERRORS in line:
            said = lines[number + 1 : number + 2]
            for later in lines[number + 2 :]:
                if _STAMPED.match(later):
                    break
                said += [later] if later.strip() else []
            return said[-1] if said else None
    return None


def _last(obstacle: _Obstacle, log: LogEnd) -> list[str]:
    if obstacle.daemons and log.daemon not in obstacle.daemons:
        return []
    pattern, lines = re.compile(obstacle.pattern), log.text.splitlines()
    at = next((n for n in reversed(range(len(lines))) if pattern.search(lines[n], 0, 4000)), None)
    if at is None:
        return []
    complaint = _cron_complaint(lines[at + 1 : at + _MOST_CRON_LINES]) if "CronJob: '" in lines[at] else None
    return [lines[at], *([complaint] if complaint else [])]


def obstacles(logs: Iterable[LogEnd], stage: Stage) -> Iterator[tuple[str, str]]:
    """Each is a log's name and a line of it. Nodes that have the same trouble are quoted once."""
    logs = list(logs)
    told = 0
    for obstacle in (one for one in _OBSTACLES if stage & one.stages):
        found = next(((log, lines) for log in logs if (lines := _last(obstacle, log))), None)
        if found and told < _MOST:
            told += 1
            yield from ((found[0].name, line) for line in found[1])
