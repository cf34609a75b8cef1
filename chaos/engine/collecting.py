"""Copies logs, job files and the jobs' own records into the evidence folder, in little memory."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from chaos.engine.submitting import Submitted
from chaos.hosts.base import Host, RemoteFile
from chaos.logs import secrets
from chaos.logs.daemon import daemon_of_file
from chaos.logs.reader import Log
from chaos.model.case import Attempt
from chaos.model.errors import PoolError
from chaos.model.evidence import log_folder
from chaos.pool.live import Node, Pool
from chaos.pool.log_files import log_files

_BLOCK = 1 << 20
_OF_DAGMAN = re.compile(r".*\.(nodes\.log|dagman\.log|dagman\.out)")
_DESCRIPTION = re.compile(r".*\.(rescue\d+|sub|dag)")
_MOST_UNJUDGED = 8 << 20
"""No check reads a description, or an event log that the record doesn't name."""
_HEAD = 4096
_OUTPUT_TAIL = 512
_OWN_OUTPUT_TAIL = 16 << 10


class _Span(NamedTuple):
    path: str
    name: str
    """Of its copy."""
    start: int
    end: int
    tail: int | None = None
    """How much of its end is kept. What comes before is read only to know a secret by."""


def _batches(spans: Sequence[_Span]) -> Iterator[list[tuple[_Span, int, int]]]:
    batch: list[tuple[_Span, int, int]] = []
    size = 0
    for span in spans:
        for offset in range(span.start, max(span.end, span.start + 1), _BLOCK):
            batch.append((span, offset, min(_BLOCK, span.end - offset)))
            size += batch[-1][2] + 256
            if size >= _BLOCK:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _blocks(host: Host, spans: Sequence[_Span]) -> Iterator[tuple[_Span, bytes]]:
    for batch in _batches(spans):
        read = host.read_many([(span.path, offset, size) for span, offset, size in batch])
        yield from ((span, data or b"") for (span, _, _), data in zip(batch, read, strict=True))


def _fetch(host: Host, spans: Sequence[_Span], destination: Path, known: Collection[str]) -> list[Path]:
    if any(".." in PurePosixPath(span.name).parts or span.name.startswith("/") for span in spans):
        raise PoolError(f"{host.name}: listed a file outside the folder that it was asked for")
    for span, blocks in groupby(_blocks(host, spans), key=lambda block: block[0]):
        clean = secrets.redact_stream((data for _, data in blocks), known)
        (path := destination / span.name).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(clean if span.tail is None else [b"".join(clean)[-span.tail :]])
    return [destination / span.name for span in spans]


def log_sizes(node: Node) -> dict[str, int]:
    """Where each log ends now, by an identity that survives rotation."""
    return {file.identity: file.size for file in log_files(node)}


def collect_logs(
    node: Node, folder: Path, since: Mapping[str, int], known: Collection[str] = ()
) -> list[Path]:
    """`known` are secrets to take out, besides those that look like one."""
    spans = []
    for file in log_files(node):
        start = since.get(file.identity, 0)
        # A log from before the setting was changed must not pass for that of a quiet daemon.
        if file.daemon or start != file.size or not daemon_of_file(file.name):
            spans.append(_Span(file.path, file.name, start if start <= file.size else 0, file.size))
    return _fetch(node.host, spans, log_folder(folder, node.name), known)


def _witnesses(submitted: Submitted) -> set[str]:
    """The logs that the record names."""
    record, dag = submitted.record, submitted.record.dag
    names = (
        record.event_log,
        *((dag.dagman_out, dag.nodes_log, dag.jobs_log, dag.scripts_log) if dag else ()),
    )
    return {posixpath.relpath(name, record.folder) for name in names if name}


def _whole(host: Host, submitted: Submitted, files: Sequence[RemoteFile]) -> set[str]:
    """A name proves nothing: a job's output may be called `train.log`, and an event log anything."""
    whole, doubtful = _witnesses(submitted), []
    for file in (file for file in files if file.name not in whole):
        small, of_dagman = (
            file.size <= _MOST_UNJUDGED,
            submitted.record.dag and _OF_DAGMAN.fullmatch(file.name),
        )
        if small and (of_dagman or _DESCRIPTION.fullmatch(file.name)):
            whole.add(file.name)
        elif of_dagman or (small and file.size > _OWN_OUTPUT_TAIL):
            doubtful.append(_Span(host.path(submitted.folder, file.name), file.name, 0, _HEAD))
    for span, head in _blocks(host, doubtful):
        log = Log(span.name).read([head])
        if log.ledger.events or log.dagman.seen:
            whole.add(span.name)
    return whole


def collect_job_files(
    pool: Pool, submitted: Submitted, folder: Path, known: Collection[str] = ()
) -> list[Path]:
    """Event logs and DAGMan's files whole, and the ends of outputs. A user's own input may hold secrets."""
    ours, host, spans = bool(submitted.record.tasks), pool.access_point_on(submitted.record.schedd).host, []
    files = host.list_files(submitted.folder)
    whole = _whole(host, submitted, files)
    promised = {posixpath.normpath(name) for name in submitted.record.outputs}
    for file in files:
        given = file.name in submitted.bundle.files and not (ours and file.name in whole)
        if file.name not in promised and (given or not (file.size or file.name in whole)):
            continue
        span = _Span(host.path(submitted.folder, file.name), file.name, 0, file.size)
        if file.name not in whole:
            tail = _OUTPUT_TAIL if ours and file.name.endswith(".out") else _OWN_OUTPUT_TAIL
            span = span._replace(start=max(0, file.size - tail - (0 if ours else secrets.CONTEXT)), tail=tail)
        spans.append(span)
    return _fetch(host, spans, folder / submitted.record.folder, known)


def collect_attempts(node: Node, tag: str, schedd: str = "") -> list[Attempt]:
    """`schedd` is the access point of the jobs whose records name none."""
    return [
        Attempt(
            r["task"],
            r["job"],
            node.name,
            r["pid"],
            tuple((node.pool_time(a), node.pool_time(b)) for a, b in r["alive"]),
            r["completed"],
            r.get("inherited", False),
            r.get("profile"),
            r.get("schedd") or schedd,
            r.get("account", ""),
            resumed=r.get("resumed"),
            gpus=tuple(r.get("gpus", ())),
        )
        for r in node.host.attempts(tag)
    ]
