"""The harness's C libraries. They are compiled once, in a container, and then put into each node."""

import os
from pathlib import Path

from chaos.model.errors import InputError
from chaos.pool.provider import Progress
from chaos.providers.docker import build
from chaos.providers.docker.archive import get_file
from chaos.providers.docker.spec import DISTROS, DockerSpec
from chaos.transports.docker import engine_version


def path_of(name: str) -> str:
    """Where a node has the library that files/NAME.c makes."""
    return f"/usr/local/lib/libchaos{name}.so"


def _compile(base: str, sources: dict[str, bytes], wanted: dict[str, Path], progress: Progress) -> None:
    progress("Compiling the libraries that the nodes preload, once.")
    with build.scripted(base, sources, [], progress) as (container, failure):
        if failure:
            raise InputError(f"The nodes' libraries couldn't be compiled in {base}.\n{failure}")
        for name, path in wanted.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.with_suffix(".new").write_bytes(get_file(container, f"/tmp/{name}.so"))
                path.with_suffix(".new").replace(path)
            except OSError as error:
                raise InputError(f"{path}: can't be written: {error.strerror}. Set XDG_CACHE_HOME.") from None


def compiled(spec: DockerSpec, progress: Progress) -> dict[str, bytes]:
    """Each library by name, fit for the nodes of that pool."""
    if spec.image or spec.version or spec.os in DISTROS:
        spec = DockerSpec()
    paths = sorted([*build.FILES.glob("*.[ch]"), build.FILES / "compile.sh"])
    sources = {path.name: path.read_bytes() for path in paths}
    key = build.name_for(spec.codename, engine_version()["Arch"], sources)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    wanted = {
        path.stem: cache.joinpath(*key.split(":"), f"{path.stem}.so") for path in paths if path.suffix == ".c"
    }
    with build.one_builder(f"{key}-libraries"):
        if not all(path.exists() for path in wanted.values()):
            _compile(build.ensure_image(spec, progress), sources, wanted, progress)
    return {name: path.read_bytes() for name, path in wanted.items()}
