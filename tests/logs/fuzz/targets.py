"""Fuzz targets, one for each parser. With atheris installed (`pip install atheris`):

    python tests/logs/fuzz/targets.py events -max_total_time=120

test_targets.py runs each on its seeds, so that they keep working.
"""

import bz2
import contextlib
import gzip
import io
import lzma
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

if __name__ == "__main__":
    import atheris

    instrumented = atheris.instrument_imports(include=["chaos"])
else:
    instrumented = contextlib.nullcontext()

with instrumented:
    from chaos.checks.loose import check_paths
    from chaos.logs.events import EventFeed
    from chaos.logs.secrets import redact
    from chaos.model.errors import InputError

from tests.logs import written as w


def events(data):
    """However the bytes are cut into pieces, the events are the same."""
    whole, by_line = EventFeed(), EventFeed()
    expected = whole.feed(data) + whole.close()
    got = [event for piece in io.BytesIO(data) for event in by_line.feed(piece)] + by_line.close()
    assert got == expected


def secrets(data):
    assert redact(data).count(b"\n") == data.count(b"\n")


def anything(data):
    with tempfile.NamedTemporaryFile() as file, contextlib.suppress(InputError):
        file.write(data)
        file.flush()
        for finding in check_paths([file.name], finished=len(data) % 2 == 1).findings:
            assert finding.summary.isprintable()


def _archives():
    log = w.log(w.life(1))
    packed, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        member = tarfile.TarInfo("job.log")
        member.size = len(log)
        archive.addfile(member, io.BytesIO(log))
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("job.log", log)
    tar = packed.getvalue()[:3072]
    wide = log.decode().encode("utf-16")
    return [tar, zipped.getvalue(), gzip.compress(tar), bz2.compress(log), lzma.compress(log), wide]


_EVENTS = [*w.life(1, (0, 1, 6, 12, 13, 14, 5, 9, 16)), w.Ev(35, 2, -1), w.Ev(36, 2, -1)]
_LOGS = [w.log(_EVENTS, form) for form in w.FORMS] + [w.quoted(w.log(_EVENTS)), w.global_header(2)]
_OPEN = w.log(w.life(1, (0, 1)))
TARGETS = {
    "events": (events, _LOGS),
    "ledger": (anything, _LOGS),
    "daemon": (anything, [_OPEN + w.daemon(*w.TROUBLE.values(), w.SHADOW_EXIT), w.SYSLOG, w.STACK_DUMP]),
    "dagman": (anything, [_OPEN + w.dagman_out(_EVENTS, status) for status in (None, 1)]),
    "history": (anything, [_OPEN + history for history in w.HISTORIES.values()]),
    "archives": (anything, _archives()),
    "secrets": (secrets, [line.encode() for line in w.SECRETS.values()]),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([sys.argv[0], corpus, "-timeout=10", "-max_len=8192", *sys.argv[2:]], target)
        atheris.Fuzz()
