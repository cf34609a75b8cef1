"""HTCondor's own apt repository, or a mirror of it."""

import re
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen

from chaos.model.errors import InputError
from chaos.providers.docker.spec import DockerSpec

_MOST_BYTES = 1 << 20


def _fetch(spec: DockerSpec, path: str) -> str:
    url = f"{spec.download_url}/repo/{path}"
    try:
        with urlopen(url, timeout=60) as answer:
            data: bytes = answer.read(_MOST_BYTES)
    except (OSError, HTTPException, ValueError, OverflowError) as error:
        if isinstance(error, HTTPError) and error.code == 404:
            raise InputError(
                f"docker.version: there is no HTCondor {spec.series} for Debian {spec.codename}: {url} isn't "
                "there. Choose another version or os."
            ) from None
        raise InputError(
            f"docker.version: {url} can't be fetched: {getattr(error, 'reason', error)}. "
            "Set docker.download_url to a mirror that this machine reaches."
        ) from None
    return data.decode(errors="replace")


def source_lines(listed: str, download_url: str) -> str:
    """A mirror's copy of the list still names the server that it was copied from."""
    lines = (line for line in listed.splitlines() if re.match(r"deb\s", line))
    return "".join(re.sub(r"https?://\S+(?=/repo/)", download_url, line) + "\n" for line in lines)


def wanted_packages(spec: DockerSpec) -> str:
    """An extended regular expression for the package's version."""
    major, minor, *patch = str(spec.version).split(".")
    release = rf"{major}\.{'[1-9][0-9]*' if minor == 'x' else minor}\.{patch[0] if patch else '[0-9]+'}"
    return f"^{release}([^0-9]|$)"


def repository_files(spec: DockerSpec) -> dict[str, bytes]:
    """What files/repository.sh needs beside it."""
    listed = _fetch(spec, f"debian/htcondor-{spec.series}-{spec.codename}.list")
    sources, key = source_lines(listed, spec.download_url), _fetch(spec, f"keys/HTCondor-{spec.series}-Key")
    if not sources or "BEGIN PGP PUBLIC KEY" not in key:
        raise InputError(
            f"docker.download_url: {spec.download_url} answers, but not with HTCondor's key and apt source. "
            "Name the address that has repo/ under it."
        )
    files = {"htcondor.list": sources, "htcondor.asc": key, "wanted": f"{wanted_packages(spec)}\n"}
    return {name: text.encode() for name, text in files.items()}
