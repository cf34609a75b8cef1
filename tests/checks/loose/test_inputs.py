import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile

import pytest

from chaos.checks.loose import check_paths
from chaos.model.errors import InputError
from chaos.model.findings import verdict_of
from tests.logs import written as w

CLEAN = w.log(w.life(1))
LOST = {"job.log": w.log(w.life(1, (0, 1))), "SchedLog": w.daemon(w.SHADOW_EXIT)}


def tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def encoded(encoding, newline="\n"):
    return lambda data: data.decode().replace("\n", newline).encode(encoding)


SAVED = {
    "bom": encoded("utf-8-sig"),
    "notepad": encoded("utf-16", "\r\n"),
    "utf-16-be": lambda data: b"\xfe\xff" + encoded("utf-16-be")(data),
    "crlf": encoded("utf-8", "\r\n"),
    "crcrlf": encoded("utf-8", "\r\r\n"),
    "cr": encoded("utf-8", "\r"),
    "latin-1": lambda data: data.replace(b"alias=ap", b"alias=\xe9p"),
    "no last newline": bytes.rstrip,
    "quoted": w.quoted,
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "gzip of utf-16": lambda data: gzip.compress(encoded("utf-16")(data)),
}


@pytest.mark.parametrize("form", ["iso", "xml", "json"])
@pytest.mark.parametrize("saved", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(diagnose, saved, form):
    save = SAVED[saved]
    assert diagnose(save(w.log(w.life(1), form))) == ()
    files = {"job.log": save(w.log(w.life(1, (0, 1)), form)), "SchedLog": save(LOST["SchedLog"])}
    assert [found.code for found in diagnose(files)] == ["lost_end"]


@pytest.mark.parametrize(
    "packed",
    [tar(LOST), zipped(LOST), gzip.compress(tar(LOST)), lzma.compress(tar({"inner.zip": zipped(LOST)}))],
    ids=["tar", "zip", "tar.gz", "zip in tar.xz"],
)
def test_archives_from_a_file_and_from_standard_input(diagnose, monkeypatch, packed):
    (found,) = diagnose({"logs": packed})
    assert found.proofs[1].file.endswith("/SchedLog")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert [found.code for found in check_paths(["-"]).findings] == ["lost_end"]


@pytest.mark.parametrize(
    "broken",
    [
        gzip.compress(CLEAN)[:-6],
        tar({"a": CLEAN, "b": CLEAN})[:1536],
        zipped(LOST)[:-9],
        b"\x28\xb5\x2f\xfd...",
    ],
    ids=["gzip", "tar", "zip", "zstd"],
)
def test_an_archive_that_breaks_off_is_no_pass(diagnose, broken):
    assert [(f.code, f.inconclusive) for f in diagnose({"job.log": CLEAN, "more": broken})] == [
        ("unreadable", True)
    ]


@pytest.mark.parametrize(
    "data",
    [b"", b"hello\n", bytes(5000), b"2025-02-19 21:20:10 GET /index.html\n", b"\x7fELF\n" + w.STACK_DUMP],
    ids=["empty", "prose", "nuls", "another program's log", "core file"],
)
def test_nothing_recognised_is_bad_input(diagnose, data):
    with pytest.raises(InputError, match="no HTCondor log found"):
        diagnose(data)


def test_a_missing_path_is_bad_input_and_is_not_made(tmp_path):
    (tmp_path / "job.log").write_bytes(CLEAN)
    with pytest.raises(InputError, match="no such file"):
        check_paths([str(tmp_path / "job.log"), str(tmp_path / "none.log")])
    assert os.listdir(tmp_path) == ["job.log"]


@pytest.mark.parametrize(
    ("name", "data", "verdict"),
    [
        ("other.log", b"", "inconclusive"),
        ("other.log", b"what is this\n", "inconclusive"),
        ("SchedLog", bytes(100), "inconclusive"),
        ("SchedLog", w.banner("schedd", 31) + SAVED["notepad"](w.daemon(w.ASSERTION)), "inconclusive"),
        ("SchedLog", w.banner("schedd", 31) + bytes(900) + w.banner("schedd", 32), "pass"),
        ("KernelTuning.log", b"Changing GLOBAL_MAX_FDS\n", "pass"),
        ("job.sub", b"queue\n", "pass"),
        ("page.html", b"<p>" * (1 << 20), "pass"),
    ],
    ids=range(8),
)
def test_only_a_file_named_like_a_log_must_be_one(diagnose, name, data, verdict):
    assert verdict_of(diagnose({"job.log": CLEAN, name: data})) == verdict


def test_a_folder_with_a_pipe_a_loop_and_a_read_only_file(tmp_path):
    log = tmp_path / "job.log"
    log.write_bytes(CLEAN)
    log.chmod(0o444)
    os.mkfifo(tmp_path / "procd_pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    before = log.stat().st_mtime_ns
    assert check_paths([str(tmp_path), str(log)]).read == (f"{log}: event log (text), 4 events of 1 job",)
    assert log.stat().st_mtime_ns == before


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: CLEAN + b"x" * (2 << 20), "longer than the limit of 1 MiB"),
        (lambda: CLEAN * 2 + CLEAN.replace(b"sock", b"x" * (1 << 20)) + CLEAN, "longer than the limit"),
        (lambda: gzip.compress(b"y\n" * (20 << 20)), "unpacks past the limit"),
        (lambda: zipped({"a.log": bytes(40 << 20)}), "unpacks past the limit"),
        (lambda: tar({"a": tar({"b": tar({"c": tar({"d": tar(LOST)})})})}), "packed more than the limit"),
    ],
)
def test_limits(diagnose, make, message):
    with pytest.raises(InputError, match=message):
        diagnose(make())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize("log", [CLEAN, w.daemon(w.ASSERTION)], ids=["events", "daemon"])
def test_a_log_that_cant_be_read_never_passes_and_is_told_why(diagnose, encoding, log):
    wide = encoded(encoding)(log)
    with pytest.raises(InputError, match="UTF-16 with no byte order mark, UTF-32"):
        diagnose({"notes.txt": wide})
    (found,) = diagnose({"job.log": CLEAN, "notes.txt": wide})
    assert found.inconclusive and "Save it as UTF-8" in found.summary


def test_utf_16_that_breaks_off_is_no_pass(diagnose):
    found = diagnose({"job.log": CLEAN, "other.log": SAVED["notepad"](CLEAN) + b"x"})
    assert [(f.inconclusive, "begins as UTF-16" in f.summary) for f in found] == [(True, True)]


def test_what_would_never_end_is_refused(tmp_path):
    os.mkfifo(tmp_path / "job.log")
    for path, cause in (("/dev/zero", "a device"), (tmp_path / "job.log", "a pipe")):
        with pytest.raises(InputError, match=cause):
            check_paths([str(path)])
