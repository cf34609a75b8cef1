"""`htcondor-chaos init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from chaos.model.errors import InputError

_STARTER = Path(__file__).parent.parent / "starter"
_FILES = {"pools/site.toml": "pool.toml", "experiments/site_outage.py": "experiment.py.txt"}


def init(folder: Annotated[Path, typer.Argument(help="Where the files go.")] = Path()) -> None:
    """Write a pool file and an experiment to start from. No file is overwritten."""
    for name, source in _FILES.items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                print(f"Kept {path}, which is there already.")
                continue
            with path.open("xb") as file:
                file.write((_STARTER / source).read_bytes())
        except OSError as error:
            raise InputError(
                f"{error.filename or path}: can't be made: {error.strerror}. Choose another folder."
            ) from None
        print(f"Wrote {path}.")
    move = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    print(f"Next: {move}htcondor-chaos run site_outage --pool site")


def register(app: typer.Typer) -> None:
    app.command("init")(init)
