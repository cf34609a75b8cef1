"""Files on the node."""

import base64
import json
import os
import pwd
import shutil
import stat
import zlib
from typing import Any, Dict, List, Optional, Tuple

from chaos.hosts.remote.serve import operation

_BACKING = "/etc/htcondor-chaos/share/backing"


def direct(path: str) -> str:
    """Round a mount that faults may hang, where even a lookup can wait behind someone else's call."""
    if not os.path.exists(_BACKING):
        return path
    with open(_BACKING) as file:
        mount, backing = file.read().splitlines()
    return backing + path[len(mount) :] if (path + "/").startswith(mount + "/") else path


def _span(path: str, offset: int, limit: int) -> Optional[bytes]:
    try:
        # Users can write to some of these folders, and the agent is root.
        with open(os.open(direct(path), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            file.seek(offset)
            return file.read(limit)
    except FileNotFoundError:
        return None


def _give(path: str, owner: Optional[str]) -> None:
    if owner:
        account = pwd.getpwnam(owner)
        os.lchown(path, account.pw_uid, account.pw_gid)


@operation
def read(path: str, offset: int, limit: int) -> Optional[str]:
    data = _span(path, offset, limit)
    return None if data is None else base64.b64encode(data).decode()


@operation
def read_many(spans: List[Tuple[str, int, int]]) -> List[Optional[str]]:
    blocks = (_span(*span) for span in spans)
    return [None if data is None else base64.b64encode(zlib.compress(data, 1)).decode() for data in blocks]


def _paths(folder: str, prefix: str) -> List[str]:
    if prefix:
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return [os.path.join(folder, name) for name in names if name.startswith(prefix)]
    os.listdir(folder)  # walk() would take a missing folder for an empty one
    return [os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names]


@operation
def list_files(folder: str, prefix: str = "") -> List[Dict[str, Any]]:
    rows, folder = [], direct(folder)
    for path in _paths(folder, prefix):
        try:
            status = os.lstat(path)
        except FileNotFoundError:
            continue
        if stat.S_ISREG(status.st_mode):
            name = os.path.relpath(path, folder)
            rows.append({"name": name, "size": status.st_size, "identity": str(status.st_ino)})
    return rows


@operation
def measure(folder: str, names: List[str]) -> Dict[str, Tuple[int, int]]:
    """Each file's size, and the length of the dots that it begins with."""
    found = {}
    for name in (name for name in names if os.path.isfile(os.path.join(folder, name))):
        path, dots = os.path.join(folder, name), 0
        while True:
            block = _span(path, dots, 1 << 20) or b""
            rest = block.lstrip(b".")
            dots += len(block) - len(rest)
            if rest or not block:
                break
        found[name] = os.path.getsize(path), dots
    return found


@operation
def make_folder(path: str, owner: Optional[str]) -> None:
    if not os.path.isdir(path):
        make_folder(os.path.dirname(path), owner)
        os.makedirs(path, exist_ok=True)
        _give(path, owner)


@operation
def write(path: str, data: str, mode: int, owner: Optional[str]) -> None:
    make_folder(os.path.dirname(path), owner)
    draft = os.path.join(os.path.dirname(path), ".chaos-" + os.urandom(6).hex())
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(base64.b64decode(data))
        os.fchmod(file.fileno(), mode)
    _give(draft, owner)
    os.rename(draft, path)


@operation
def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


@operation
def remove_empty_folder(path: str) -> None:
    if os.path.isdir(path) and not os.listdir(path):
        os.rmdir(path)


@operation
def file_mode(path: str) -> Optional[int]:
    return stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None


@operation
def set_file_mode(path: str, mode: int) -> None:
    if os.path.exists(path) and not os.path.islink(path):
        os.chmod(path, mode)


@operation
def open_run(folder: str) -> None:
    os.makedirs(os.path.join(folder, "attempts"), exist_ok=True)
    os.chmod(os.path.join(folder, "attempts"), 0o1777)


@operation
def ring(folder: str) -> None:
    """Wakes the jobs that listen to the run's bell. The first call hangs it up."""
    path = os.path.join(folder, "bell")
    if not os.path.lexists(path):
        os.mkfifo(path, 0o644)
    os.close(os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK))


@operation
def attempts(folder: str) -> List[Dict[str, Any]]:
    folder = os.path.join(folder, "attempts")
    texts = (_span(os.path.join(folder, name), 0, 1 << 20) for name in sorted(os.listdir(folder)))
    # An empty file is a job that was killed as it began.
    return [json.loads(text.decode()) for text in texts if text]


@operation
def paths_under(folder: str, most: int) -> List[str]:
    """The folder itself and all that is in it, at any depth. Nothing if there is no such folder."""

    def vanished(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    found = [folder] if os.path.lexists(folder) else []
    for parent, folders, files in os.walk(folder, onerror=vanished):
        found += [os.path.join(parent, name) for name in folders + files]
        if len(found) > most:
            raise RuntimeError("{} holds more than {} entries".format(folder, most))
    return found
