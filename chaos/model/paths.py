"""Paths as users write them."""

import errno
import os
from pathlib import Path

from chaos.model.errors import InputError

IMPOSSIBLE = (errno.ENAMETOOLONG, errno.ELOOP)
"""What the system says of a path that no file can have."""


def user_path(name: str, folder: Path, where: str = "") -> Path:
    """`name`, with its `~` expanded, from `folder`. It needn't exist. `where` leads each message."""
    shown = name if name.isprintable() and len(name) < 200 else f"{name[:60]!r}..."
    if "\0" in name:
        raise InputError(f"{where}{shown} holds a NUL. Take it out.")
    if (expanded := os.path.expanduser(name)).startswith("~"):
        raise InputError(f"{where}{shown}: this machine has no such user. Write the path in full.")
    try:
        (folder / expanded).stat()
    except OSError as error:
        if error.errno in (*IMPOSSIBLE, errno.EACCES):
            raise InputError(f"{where}{shown}: {error.strerror}. Check the path.") from None
    return folder / expanded
