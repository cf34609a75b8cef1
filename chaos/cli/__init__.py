"""The `htcondor-chaos` command. Commands import what they need when they run, so that `--help` is quick."""

import importlib
import io
import pkgutil
import sys
from typing import Annotated

import typer

from chaos.cli import commands
from chaos.model.errors import ChaosError, InputError, LeftBehind
from chaos.model.results import ExitStatus

app = typer.Typer(
    help="Break a real HTCondor pool on purpose and check that it ends up clean.",
    epilog="Exit status: 0 pass, 1 fail, 2 bad usage or input, 3 inconclusive, "
    "4 something was left on the pool.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"htcondor-chaos {version('htcondor-chaos')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


for _found in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{_found.name}").register(app)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log may hold what the locale can't encode
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # cron's locale may be plain ASCII
    try:
        app(prog_name="htcondor-chaos")
    except ChaosError as error:
        print(f"htcondor-chaos: {error}", file=sys.stderr)
        if isinstance(error, LeftBehind):
            sys.exit(ExitStatus.LEFT_BEHIND)
        sys.exit(ExitStatus.BAD_INPUT if isinstance(error, InputError) else ExitStatus.INCONCLUSIVE)
