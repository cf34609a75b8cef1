"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from chaos.cli import completion
from chaos.pool import pace


def _clock(text: str) -> int:
    try:
        return pace.from_option(text)
    except ValueError as error:
        raise BadParameter(str(error)) from None


class TimerSet(StrEnum):
    SHORT = "short"
    STOCK = "stock"


Pool = Annotated[
    str,
    Option(
        "--pool",
        metavar="NAME|FILE",
        help="A built-in pool, or a pool file.",
        autocompletion=completion.pools,
    ),
]
Site = Annotated[
    Path | None,
    Option("--site", metavar="DIR", help="Your site's configuration, scripts and host names. See capture."),
]
ConfigDir = Annotated[
    Path | None, Option("--config-dir", metavar="DIR", help="Your config.d, for every node.")
]
Out = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Where results go. Default: a new folder in runs/.")
]
Parameters = Annotated[
    list[str] | None, Option("-p", "--param", metavar="KEY=VALUE", help="Set a workload parameter.")
]
Submit = Annotated[
    list[str] | None,
    Option("--submit", metavar="FILE", help="Run this submit file as the workload. Repeatable."),
]
Dag = Annotated[
    list[str] | None, Option("--dag", metavar="FILE", help="Run this DAG as the workload. Repeatable.")
]
Copy = Annotated[
    list[str] | None,
    Option("--copy", metavar="PATH", help="Also copy this file or folder with your jobs. Repeatable."),
]
Expect = Annotated[
    list[str] | None,
    Option(
        "--expect",
        metavar="FILE[=REGEX]",
        help="Your jobs must return this file, and its end must match. Repeatable.",
    ),
]
Timeout = Annotated[
    float | None,
    Option(
        "--timeout", metavar="SECONDS", min=0.001, help="Wall time for each case, once its pool is ready."
    ),
]
Clock = Annotated[
    int | None,
    Option(
        "--clock",
        metavar="N|jump",
        parser=_clock,
        help="Run the pool N times faster than real time, or let its time jump whenever it is idle.",
    ),
]
Timers = Annotated[TimerSet | None, Option("--timers", help="Short timers, or HTCondor's own.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="Decides among the nodes that a fault could hit.")]
Jobs = Annotated[
    int | None,
    Option(
        "--jobs",
        metavar="N",
        min=1,
        max=1000,
        help="Cases side by side. Default: what the cores or the quota allow.",
    ),
]
Resume = Annotated[
    bool, Option("--resume", help="Go on with the run in --out, and keep the cases that it has finished.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Print the plan and start nothing.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask before touching existing machines.")]
Budget = Annotated[
    float, Option("--budget", metavar="SECONDS", min=1, help="Wall time after which no new plan is started.")
]
StoredRun = Annotated[Path, Argument(metavar="RUN", help="A run's folder, or one case's.")]
StoredCase = Annotated[str | None, Option("--case", metavar="ID", help="Which case of the run.")]
OtherPool = Annotated[
    str | None, Option("--pool", metavar="NAME|FILE", help="Another pool than the one that it ran on.")
]
