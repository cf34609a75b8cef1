"""`htcondor-chaos capture`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def capture(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The site folder to write. A new one.")],
    pool: Annotated[
        str | None,
        typer.Option("--pool", metavar="FILE", help="Read this existing pool. Default: this machine."),
    ] = None,
) -> None:
    """Copy your site's configuration, scripts and host names into a folder for --site. Read-only."""
    from chaos.providers.spec import load_pool
    from chaos.report.text import legible
    from chaos.workflows.capture import capture_pool, capture_this_machine

    made = capture_pool(load_pool(pool), folder) if pool else capture_this_machine(folder)
    count = sum(map(len, made.site.trees.values()))
    lines = [f"Wrote {count} file{'' if count == 1 else 's'} from {', '.join(made.machines)} to {folder}."]
    lines += [f"  {role}: {', '.join(names) or 'no name found'}" for role, names in made.site.names.items()]
    lines += (
        ["Left out:", *(f"  {one}" for one in made.left_out)] if made.left_out else ["Left out: nothing."]
    )
    print(*map(legible, lines), sep="\n")
    print(f"Next: htcondor-chaos run kill_execute --site {shlex.quote(str(folder))}")


def register(app: typer.Typer) -> None:
    app.command("capture")(capture)
