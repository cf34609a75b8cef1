"""The `htcondor-chaos` command. Commands import what they need when they run, so that `--help` is quick."""

import importlib
import pkgutil
import sys
import threading
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from chaos.cli import commands, outlets, signals
from chaos.logs.secrets import redact_text
from chaos.model.errors import ChaosError, InputError, LeftBehind, crash_text
from chaos.model.paths import IMPOSSIBLE
from chaos.model.results import ExitStatus


def _unexpected(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt | typer.Abort):
        return "Interrupted."
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}."
    return redact_text(f"Stopped by an unexpected {crash_text(error)}.")


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Typer would give most of these status 1, which says that HTCondor failed."""
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, typer.Abort, SystemExit, EOFError, OSError) as error:
            if isinstance(error, OSError) and error.errno in IMPOSSIBLE:
                raise InputError(f"{_unexpected(error)} Check the path.") from error
            raise ChaosError(_unexpected(error)) from error


app = typer.Typer(
    cls=_Commands,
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


def _status() -> int:
    try:
        with signals.raising():
            app(prog_name="htcondor-chaos")
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else ExitStatus.INCONCLUSIVE
    except ChaosError as error:
        outlets.complain(str(error))
        if isinstance(error, LeftBehind):
            return ExitStatus.LEFT_BEHIND
        return ExitStatus.BAD_INPUT if isinstance(error, InputError) else ExitStatus.INCONCLUSIVE
    except (Exception, KeyboardInterrupt) as error:
        outlets.complain(_unexpected(error))
    return ExitStatus.INCONCLUSIVE


def main() -> None:
    outlets.guard()
    threading.excepthook = lambda raised: outlets.complain(_unexpected(raised.exc_value or Exception()))
    status = _status()
    sys.stdout.flush()
    verdict = status in (ExitStatus.PASS, ExitStatus.FAIL)
    sys.exit(ExitStatus.INCONCLUSIVE if verdict and outlets.troubled.is_set() else status)
