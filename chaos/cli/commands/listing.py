"""`htcondor-chaos list`."""

import sys
import textwrap
import tomllib

import typer

from chaos.model.errors import InputError
from chaos.model.shipped import builtin_pools


def list_all() -> None:
    """List the experiments, their cases, and the built-in pools."""
    from chaos.engine.discovery import known_experiments, load_experiment

    print("Experiments")
    for name, path in known_experiments().items():
        try:
            file = load_experiment(path)
        except InputError as error:  # one broken file mustn't hide the rest
            print(f"  {name}  can't be loaded: {error}", file=sys.stderr)
            continue
        summary = " ".join(file.description.partition("\n\n")[0].split())
        print(f"  {name}  [{', '.join(file.experiment.cases)}]")
        print(textwrap.fill(summary, 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
    print("\nPools")
    for name, path in builtin_pools().items():
        print(f"  {name:<10} {tomllib.loads(path.read_text(encoding='utf-8')).get('description', '')}")


def register(app: typer.Typer) -> None:
    app.command("list")(list_all)
