"""Fills a small file system."""

import errno
import os

from chaos.hosts.remote.serve import operation


@operation
def free_bytes(folder: str) -> int:
    status = os.statvfs(folder)
    return status.f_bavail * status.f_frsize


@operation
def fill(path: str, most: int) -> None:
    if free_bytes(os.path.dirname(path)) > most:
        raise RuntimeError("{} has more than {} bytes free".format(os.path.dirname(path), most))
    with open(path, "ab", buffering=0) as file:
        for size in (1 << 20, 4096):
            try:
                while True:
                    file.write(bytes(size))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
