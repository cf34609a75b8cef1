"""Copies logs, job files and the jobs' own records into the evidence folder."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from chaos.engine.submitting import Submitted
from chaos.hosts.base import BLOCK_BYTES, Host, RemoteFile
from chaos.logs.secrets import redact
from chaos.model.case import Attempt
from chaos.model.errors import PoolError
from chaos.model.evidence import log_folder
from chaos.pool.live import Node, Pool

# Hidden files hold claim ids; the others are big, binary, or whole job ads.
_NOT_A_LOG = re.compile(r"(.*/)?(\..*|core.*|.*Lock|.*history.*|procd_pipe.*|.*\.lock)", re.IGNORECASE)
_WHOLE = re.compile(r".*\.(log|dagman\.out|rescue\d+|sub|dag)")
_OUTPUT_TAIL = 512
_OWN_OUTPUT_TAIL = 16 << 10
Span = tuple[str, int, int]


def _daemon_logs(node: Node) -> list[RemoteFile]:
    return [file for file in node.host.list_files(node.setting("LOG")) if not _NOT_A_LOG.fullmatch(file.name)]


def log_sizes(node: Node) -> dict[str, int]:
    """Where each log ends now, by an identity that survives rotation."""
    return {file.identity: file.size for file in _daemon_logs(node)}


def _batches(spans: Sequence[Span]) -> Iterator[list[Span]]:
    batch: list[Span] = []
    size = 0
    for name, start, end in spans:
        for offset in range(start, max(end, start + 1), BLOCK_BYTES):
            batch.append((name, offset, min(BLOCK_BYTES, end - offset)))
            size += batch[-1][2] + 1024
            if size >= BLOCK_BYTES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _fetch(host: Host, source: str, spans: Sequence[Span], destination: Path) -> list[Path]:
    """Each span is a file's name, and the offsets from and to which it is wanted."""
    if any(".." in PurePosixPath(name).parts or name.startswith("/") for name, _, _ in spans):
        raise PoolError(f"{host.name}: listed a file outside {source}")
    written: dict[str, Path] = {}
    for batch in _batches(spans):
        blocks = host.read_many([(host.path(source, name), offset, size) for name, offset, size in batch])
        for (name, _, _), data in zip(batch, blocks, strict=True):
            path = destination / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if name in written else "wb") as file:
                file.write(data or b"")
            written[name] = path
    for path in written.values():  # whole, since a secret may lie across two blocks
        if (clean := redact(data := path.read_bytes())) != data:
            path.write_bytes(clean)
    return list(written.values())


def collect_logs(node: Node, folder: Path, since: Mapping[str, int]) -> list[Path]:
    spans = []
    for file in _daemon_logs(node):
        start = since.get(file.identity, 0)
        spans.append((file.name, start if start <= file.size else 0, file.size))
    return _fetch(node.host, node.setting("LOG"), spans, log_folder(folder, node.name))


def collect_job_files(pool: Pool, submitted: Submitted, folder: Path) -> list[Path]:
    """Logs whole and the ends of outputs. A user's own input stays out: it may hold secrets."""
    ours, host, spans = bool(submitted.record.tasks), pool.access_point.host, []
    for file in host.list_files(submitted.folder):
        whole = _WHOLE.fullmatch(file.name) or file.name == submitted.bundle.scripts_log
        if (file.name in submitted.bundle.files and not (ours and whole)) or not (file.size or whole):
            continue
        tail = _OUTPUT_TAIL if ours and file.name.endswith(".out") else _OWN_OUTPUT_TAIL
        spans.append((file.name, 0 if whole else max(0, file.size - tail), file.size))
    return _fetch(host, submitted.folder, spans, folder / submitted.record.folder)


def collect_attempts(node: Node, tag: str) -> list[Attempt]:
    return [
        Attempt(
            r["task"],
            r["job"],
            node.name,
            r["pid"],
            tuple((a - node.skew, b - node.skew) for a, b in r["alive"]),
            r["completed"],
            r.get("inherited", False),
            r.get("profile"),
        )
        for r in node.host.attempts(tag)
    ]
