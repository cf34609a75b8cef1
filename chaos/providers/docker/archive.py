"""Files into and out of containers, which the engine moves as tar archives."""

import io
import tarfile
from collections.abc import Mapping

from chaos.transports.docker import engine


def packed(files: Mapping[str, bytes], *, private: str | None = None) -> bytes:
    """All belong to root, and only root can read the one named `private`."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, data in files.items():
            entry = tarfile.TarInfo(path.lstrip("/"))
            entry.size, entry.mode = len(data), 0o600 if path == private else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def put_files(container: str, files: Mapping[str, bytes], *, private: str | None = None) -> None:
    engine().put_archive(container, "/", packed(files, private=private))


def get_file(container: str, path: str) -> bytes:
    chunks, _ = engine().get_archive(container, path)
    with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
        file = archive.extractfile(archive.getmembers()[0])
        return file.read() if file else b""
