"""`htcondor-chaos audit`."""

from pathlib import Path
from typing import Annotated

import typer

from chaos.cli import options
from chaos.cli.commands.check import report
from chaos.model.results import ExitStatus


def audit(
    pool: options.Pool = "default",
    as_json: options.Json = False,
    save: Annotated[
        Path | None, typer.Option("--save", metavar="DIR", help="Keep what the probes said.")
    ] = None,
    wait: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", min=0, max=86400, help="How long a suspect must last to be reported."
        ),
    ] = 30,
) -> None:
    """Find orphaned processes, abandoned profiles, stale scratch and claims on a live pool. Read-only."""
    from chaos.providers.spec import load_pool
    from chaos.workflows.audit import audit

    spec = load_pool(pool)
    findings, nodes = audit(spec, wait=wait, save=save)
    subject = f"audit of {spec.name}: looked at {', '.join(nodes) or 'no node'}"
    raise typer.Exit(ExitStatus.of(report(findings, subject, as_json=as_json, nodes=nodes)))


def register(app: typer.Typer) -> None:
    app.command("audit")(audit)
