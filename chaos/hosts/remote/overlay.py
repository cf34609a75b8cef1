"""Looks at the paths that a configuration names, and lays a site's files over a node of our own."""

import base64
import os
import shutil
import stat
from typing import Any, Dict, List, Optional

from chaos.hosts.remote.serve import operation


def _interpreter(path: str) -> str:
    with open(path, "rb") as file:
        line = file.readline(256)
    words = line[2:].decode(errors="replace").split() if line.startswith(b"#!") else []
    if words and os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    return words[0] if words else ""


def _look(path: str) -> Optional[Dict[str, Any]]:
    try:
        found = os.stat(path)
        runs = stat.S_ISREG(found.st_mode) and found.st_mode & 0o111 and os.access(path, os.R_OK)
        interpreter = _interpreter(path) if runs else ""
        names = sorted(os.listdir(path))[:1000] if stat.S_ISDIR(found.st_mode) else []
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return {"kind": "unreadable", "real": path, "problem": error.strerror}
    return {
        "kind": {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}.get(stat.S_IFMT(found.st_mode), "other"),
        "real": os.path.realpath(path),
        "mode": stat.S_IMODE(found.st_mode),
        "size": found.st_size,
        "identity": "{}:{}".format(found.st_dev, found.st_ino),
        "lacks": interpreter if interpreter and not shutil.which(interpreter) else "",
        "names": names,
    }


@operation
def look_at(paths: List[str]) -> List[Optional[Dict[str, Any]]]:
    return [_look(path) for path in paths]


@operation
def lay(path: str, mode: int, data: Optional[str], link: Optional[str]) -> None:
    """A folder that is there keeps its mode, and stays a link if it is one, as /bin may be."""
    if data is None and link is None:
        if not os.path.isdir(path):
            os.makedirs(path)
            os.chmod(path, mode)
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.lexists(path):
        os.unlink(path)
    if link is not None:
        os.symlink(link, path)
        return
    with open(path, "wb") as file:
        file.write(base64.b64decode(data or ""))
    os.chmod(path, mode)


@operation
def link_into(source: str, target: str) -> None:
    """Makes all that is in the folder `source` appear in `target`, unless that has its own."""
    if os.path.isdir(source) and os.path.realpath(source) != os.path.realpath(target):
        os.makedirs(target, exist_ok=True)
        for name in set(os.listdir(source)) - set(os.listdir(target)):
            os.symlink(os.path.join(source, name), os.path.join(target, name))
