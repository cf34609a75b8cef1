"""What became of the jobs' files: whether outputs are whole, and what power cuts took from them."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from chaos.engine.submitting import Submitted
from chaos.hosts.base import BLOCK_BYTES, Host
from chaos.logs.reader import Log
from chaos.logs.secrets import redact, redact_stream
from chaos.model.storage import LostWrites, Output, PowerCut, Use
from chaos.pool.disk import Loss
from chaos.pool.live import Node, Pool

_LOGS = re.compile(r".*\.(nodes\.log|dagman\.log|dagman\.out)")
_OF_DAGMAN = re.compile(r".*\.(condor\.sub|lock|metrics|rescue\d+|lib\.(out|err)|dagman\.\w+)")
_HEAD = 4096


def measure_outputs(pool: Pool, submitted: Submitted) -> dict[str, Output]:
    """Only their ends are collected, so the node looks at the rest."""
    if not submitted.record.output_size:
        return {}
    names = [f"{task}.out" for task in submitted.record.tasks]
    host = pool.access_point_on(submitted.record.schedd).host
    told = host.call("measure", {"folder": submitted.folder, "names": names}, timeout=300)
    return {f"{submitted.record.folder}/{name}": Output(*numbers) for name, numbers in told.items()}


def _use(submitted: Submitted, name: str, loss: Loss) -> Use:
    if Log(name).read([(loss.before or b"")[:_HEAD]]).ledger.events:
        return Use.EVENT_LOG
    if _LOGS.fullmatch(name) or name == submitted.bundle.scripts_log:
        return Use.LOG
    return Use.OTHER if submitted.record.dag and _OF_DAGMAN.fullmatch(name) else Use.OUTPUT


def _name_in(submitted: Submitted, loss: Loss) -> str | None:
    inside = loss.path.startswith(f"{submitted.folder}/")
    return posixpath.relpath(loss.path, submitted.folder) if inside else None


def _recorded(loss: Loss, submitted: Sequence[Submitted], lasting: bool) -> LostWrites:
    names = ((one, name) for one in submitted if (name := _name_in(one, loss)))
    files = ((f"{one.record.folder}/{name}", _use(one, name, loss)) for one, name in names)
    file, use = next(files, ("", Use.OTHER))
    return LostWrites(_storable(loss.path), loss.size, loss.kept, _storable(file), use, lasting)


def _storable(name: str) -> str:
    return redact(name.encode(errors="replace")).decode(errors="replace")


def power_cuts(node: Node, submitted: Sequence[Submitted]) -> Iterator[PowerCut]:
    if disk := node.disk:
        for cut in disk.cuts:
            lost = (_recorded(loss, submitted, disk.untouched(cut, loss)) for loss in cut.losses)
            yield PowerCut(node.name, cut.time, tuple(lost))


def _read(host: Host, path: str) -> bytes:
    data = b""
    while block := host.read(path, len(data), BLOCK_BYTES):
        data += block
    return data


def mend_logs(pool: Pool, submitted: Submitted, folder: Path, known: Collection[str]) -> list[Path]:
    """Gives the evidence's copy of each log back what cuts took from it. The pool's own stays as it is."""
    host = pool.access_point_on(submitted.record.schedd).host
    disk, logs = pool.node(host.name).disk, dict[str, bytes]()
    for loss in (loss for cut in reversed(disk.cuts if disk else ()) for loss in cut.losses):
        name, kept = _name_in(submitted, loss), loss.kept or 0
        if name and loss.before and _use(submitted, name, loss) in (Use.EVENT_LOG, Use.LOG):
            since = logs[name] if name in logs else _read(host, loss.path)
            logs[name] = loss.before + since[kept:] if since.startswith(loss.before[:kept]) else since
    paths = {folder / submitted.record.folder / name: data for name, data in logs.items()}
    for path, data in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(redact_stream([data], known)))
    return list(paths)
