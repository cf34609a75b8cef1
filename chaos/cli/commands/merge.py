"""`htcondor-chaos merge`."""

from pathlib import Path
from typing import Annotated

import typer

from chaos.cli import options
from chaos.model import stored
from chaos.model.errors import InputError


def merge(
    shards: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="The folder of each shard of a run or a sweep.")
    ],
    out: options.Out = None,
) -> None:
    """Make one result and one report of all the shards of a run or a sweep."""
    from chaos.engine.runner import new_run_folder
    from chaos.report.console import new_console, print_run, print_signatures, print_verdict
    from chaos.report.files import write_reports
    from chaos.report.sweep import print_coverage, write_sweep_reports
    from chaos.workflows import merging
    from chaos.workflows.explore.signatures import SIGNATURES_FILE, SIGNATURES_FORMAT, group
    from chaos.workflows.sweep.course import merge_points
    from chaos.workflows.unpacking import on_disk

    for path in map(Path, shards):
        if not (path.exists() or any(archive.is_file() for archive in path.parents)):
            raise InputError(f"There is no folder {path}. Check the path.")
    console = new_console()
    with on_disk(shards) as folders:
        found = merging.read_shards(folders)
        folder = new_run_folder("merged", out)
        stops = merge_points([one for one, _ in found], folder)
        result = merging.merge(found, folder)
    if stops:
        groups = group(result.cases)
        stored.save(folder / SIGNATURES_FILE, {"format": SIGNATURES_FORMAT, "signatures": groups})
        write_sweep_reports(folder, result, stops, groups)
        print_coverage(console, stops, result.cases)
        print_signatures(console, groups, folder)
        print_verdict(console, result, folder)
    else:
        write_reports(folder, result)
        print_run(console, result, folder)
    raise typer.Exit(result.exit_status)


def register(app: typer.Typer) -> None:
    app.command("merge")(merge)
