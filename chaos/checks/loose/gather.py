"""Reads every file, and keeps account of those that weren't understood."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, takewhile

from chaos.checks import codes
from chaos.checks.loose.own_files import StoredRuns, is_report
from chaos.checks.rules.proofs import shown_name
from chaos.logs.daemon import daemon_of_file
from chaos.logs.event_parser import HEADER
from chaos.logs.ledger import stamp_of
from chaos.logs.lines import LineTooLong
from chaos.logs.reader import Log
from chaos.logs.sources import Source, Unread, sources
from chaos.logs.streams import BROKEN_UTF16, pieces
from chaos.model.errors import InputError
from chaos.model.findings import Finding
from chaos.model.text import NOT_TEXT

_LOG_NAME = re.compile(r"(?i)\.log(?:\.(?:old|\d+|txt|gz|bz2|xz))*$|^EventLog")
_COMPANION = re.compile(
    r"(?i)\.(?:sub|submit|dag|out|err|metrics|lock|rescue\d+|dot|status|halt|pid|sh|py|conf|config|json)$"
    r"|^(?:KernelTuning|job_queue|Accountantnew|OfflineLog)\b|jobstate\.log$|^\.|^core\b|_history\b|^history\b"
    r"|^(?:ScheddRestartReport|InstanceLock|condor_config)|^(?:Xfer|Transfer)\w*Log"
)
_CONTROL = bytes([*range(1, 7), *range(14, 26), *range(28, 32)])
_TRIAL = 4 << 20
_MOST_HOLES = 20
"""A daemon log has one run of NULs for each power cut, and UTF-16 one for each letter."""
_PROGRAMS = (b"\x7fELF", b"MZ\x90", b"MDMP")


@dataclass
class Gathered:
    logs: list[Log] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    runs: tuple[str, ...] = ()


@dataclass
class _File:
    name: str
    log: Log | None = None
    """None if it is no log."""
    said: str = ""
    doubt: Finding | None = None


def _file(source: Source | Unread) -> _File:
    name = shown_name(source.name)
    if isinstance(source, Unread):
        return _File(source.name, doubt=codes.UNREADABLE(f"{name} can't be read: {source.problem}."))
    if is_report(source):
        return _File(source.name, said=f"{name}: a report, skipped")
    log = _read(source, name)
    if log.recognised:
        file = _File(source.name, log, f"{name}: {_described(log)}")
        if not log.ledger.events and sum(damage.kind == "nul" for damage in log.damage) > _MOST_HOLES:
            file.doubt = codes.NOT_UNDERSTOOD(f"{name}, or a part that was appended to it, {NOT_TEXT}.")
        return file
    what = "not recognised" if log.size else "empty"
    file = _File(source.name, said=f"{name}: {what}, skipped")
    if _should_be_a_log(source, log) and not source.problem:
        file.doubt = codes.NOT_UNDERSTOOD(f"{name} is {what}. If it isn't meant to be a log, leave it out.")
    return file


def _counts_beside_runs(file: _File, paths: Sequence[str]) -> bool:
    """A run's saved console output quotes logs too. What can't be read may be another run."""
    if file.name in paths or (file.doubt and file.doubt.code == "unreadable"):
        return True
    log = file.log
    return bool(
        log and (log.ledger.events or log.daemon.lines or daemon_of_file(log.file) or log.history.gone)
    )


def gather(paths: Sequence[str]) -> Gathered:
    runs, files = StoredRuns(), []
    for source in sources(paths, as_it_is=runs.hold):
        if isinstance(source, Source):
            runs.note(source)
        if not runs.hold(source.name):
            files.append(_file(source))
    gathered = Gathered(runs=runs.folders)
    if gathered.runs:  # in an archive, a run's files may come before the one that shows it to be a run
        files = [file for file in files if not runs.hold(file.name) and _counts_beside_runs(file, paths)]
    gathered.logs = [file.log for file in files if file.log]
    gathered.read = [file.said for file in sorted(files, key=lambda file: not file.log) if file.said]
    gathered.doubts = [file.doubt for file in files if file.doubt]
    if not gathered.logs and not gathered.runs:
        given = ", ".join(shown_name("standard input" if path == "-" else path) for path in paths[:5])
        unreadable = "".join(
            f" {found.summary}" for found in gathered.doubts[:3] if found.code == "unreadable"
        )
        raise InputError(
            f"{given or 'No path'}: no HTCondor log found.{unreadable} "
            "Give job event logs, a dagman.out, daemon logs, a history file or a whole run."
        )
    return gathered


def _pieces(source: Source) -> Iterator[bytes]:
    try:
        yield from pieces(source)
    except UnicodeError:
        source.problem = BROKEN_UTF16


def _read(source: Source, name: str) -> Log:
    log, stream = Log(name), _pieces(source)
    head = next(stream, b"")
    if _log_among_nuls(head, name):
        log.size, source.problem = len(head), f"it {NOT_TEXT}"
        return log
    if _binary(head):
        log.size = len(head)
        return log
    wanted = source.named or bool(daemon_of_file(name)) or _should_be_a_log(source, log)
    try:
        # A job's own output may be huge, and lie in the same folder.
        return log.read(
            takewhile(lambda _: wanted or log.size < _TRIAL or log.recognised, chain([head], stream))
        )
    except LineTooLong as error:
        if log.recognised or _should_be_a_log(source, log):
            raise InputError(f"{name}: {error}. If the file is a log, take that line out.") from None
        return log


def _log_among_nuls(head: bytes, name: str) -> bool:
    """Such a file isn't read, but mustn't be skipped as if it were no log."""
    first_line = head[:400].strip(b"\0").partition(b"\n")[0]
    riddled = len(re.findall(rb"[ -~]\0", first_line)) > 8 and not _binary(head)
    return riddled and Log(name).read([head.replace(b"\0", b"").lstrip(b"\xfe\xff")]).recognised


def _binary(head: bytes) -> bool:
    """A core file holds the daemon's messages, but is no log. A log with garbage in it still is one."""
    if head.startswith(_PROGRAMS):
        return True
    garbled = len(head.translate(None, _CONTROL)) < 0.95 * len(head)
    return garbled and not HEADER.search(head) and not re.search(rb"\n\d\d/\d\d/\d\d \d\d:", head)


def _should_be_a_log(source: Source, log: Log) -> bool:
    name = re.split(r"[/\\]", source.name)[-1]
    if daemon_of_file(name):
        return log.size > 0
    return not _COMPANION.search(name) and (source.named or bool(_LOG_NAME.search(name)))


def _described(log: Log) -> str:
    parts = []
    if ledger := log.ledger if log.ledger.events else None:
        kind = "event log" if ledger.sequence is None else "global event log"
        stamp = stamp_of(ledger.last)
        counts = f"{_counted(ledger.events, 'event')} of {_counted(len(ledger.jobs), 'job')}"
        parts.append(
            f"{kind} ({', '.join(log.forms)}), {counts}"
            + (", years inferred" if stamp and stamp.year is None else "")
        )
    if log.dagman.seen or log.daemon.recognised:
        parts.append(f"{'dagman.out' if log.dagman.seen else 'daemon log'}, {_counted(log.lines, 'line')}")
    if log.history.gone:
        parts.append(f"history, {_counted(len(log.history.gone), 'job')}")
    return "; ".join(parts)


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
