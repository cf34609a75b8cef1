"""Where this machine's pools are, so that `heal`, `down` and `shell` find them without a pool file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from chaos.model import stored
from chaos.model.errors import InputError
from chaos.model.topology import Topology
from chaos.providers.docker.labels import Labelled

NOTE_FORMAT = 1


def _folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return Path(state, "htcondor-chaos", "kubernetes").expanduser()


def path_of(tag: str) -> Path:
    return _folder() / f"{tag}.json"


@dataclass(frozen=True)
class Note:
    format: int
    kubeconfig: str
    context: str
    namespace: str
    labels: Mapping[str, str]
    topology: Topology

    @property
    def pool(self) -> Labelled:
        return Labelled(self.labels)

    def save(self) -> None:
        try:
            stored.save(path_of(self.pool.tag), self)
        except OSError as error:
            raise InputError(
                f"{_folder()}: can't be written: {error.strerror}. Set XDG_STATE_HOME."
            ) from None


def notes() -> dict[str, Note]:
    found = {}
    for path in sorted(_folder().glob("*.json")):
        try:
            found[path.stem] = stored.load(path, Note, newest_format=NOTE_FORMAT)
        except InputError:
            if path.exists():  # or else its pool has just been removed
                raise
    return found
