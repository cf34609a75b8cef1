import json

import pytest

from chaos.logs.catalogue import CATALOGUE
from chaos.logs.reader import Log
from chaos.logs.secrets import redact
from tests.logs import written as w

HEADERS = [
    "02/19/25 21:20:10 ",
    "02/19 21:20:10 ",
    "2/19 21:20:10 ",
    "02/19/25 21:20:10.123 (fd:7) (pid:31) (tid:1) (D_ALWAYS|D_FAILURE) ",
    "1740000010 ",
    "1740000010.123 (pid:31) ",
    "02/19/25 21:20:10 (1.0) (90): ",
    "Feb 19 21:20:10 ap condor_schedd[31]: ",
    "2025-02-19T21:20:10.123456789Z condor_schedd[31]: ",
    "2025-02-19T21:20:10.123456789Z stdout F 02/19/25 21:20:10 ",
    "log/SchedLog.old:812:02/19/25 21:20:10 ",
    "ap-1  | 02/19/25 21:20:10 ",
    "[pod/ap/condor] 2025-02-19 22:20:10+01:00 ",
]
NORMAL = [
    'Result of "unregister_family" operation from ProcD: ERROR: No family with the given PID is registered',
    "error unregistering pid 55 with the procd",
    "The STARTD (pid 40) exited with status 0",
    "Warning checking HTCondor job events: BAD EVENT: job (2.0.0) ended, total end count != 1 (0)",
    "Error, apparently invalid user log file",
    "Daemon Log is logging: D_ALWAYS D_ERROR D_STATUS",
    "condor_write() failed: send() 13 bytes to schedd returned -1, timeout=0, errno=32 Broken pipe.",
    "Failed to perform final update to job queue!",
    "Detected unterminated transaction in ClassAd Log /spool/job_queue.log. Forcing rotation.",
    "WARNING: Encountered corrupt log record 12 (byte offset 400)",
    "ERROR: submit attempt failed",
    "OwnerProfile::unloadProfile: Unloading condor-slot1's profile succeeded. (last-error = 0)",
]


def hits(data, name="log"):
    return Log(name).read([data]).daemon.hits


@pytest.mark.parametrize("entry", [entry for entry in CATALOGUE if entry.patterns], ids=lambda e: e.code)
@pytest.mark.parametrize("pasted", [bytes, w.quoted])
def test_each_entry_matches_its_message_even_when_wrapped(entry, pasted):
    assert [hit.entry for hit in hits(pasted(w.daemon(w.TROUBLE[entry.code])))] == [entry]


@pytest.mark.parametrize("message", NORMAL)
def test_alarming_but_normal_lines_are_left_alone(message):
    assert hits(w.daemon(message)) == []


@pytest.mark.parametrize("header", HEADERS)
def test_the_time_is_read_from_every_header(header):
    (hit,) = hits(f"{header}{w.ASSERTION}\n".encode())
    assert int(hit.stamp.within(2025)) == w.START + 10


def test_a_message_is_found_behind_an_unknown_header():
    (hit,) = hits(f"Wednesday, at tea time: {w.ASSERTION}\n".encode())
    assert (hit.stamp, hit.known_bug) == (None, "known_bugs/parallel_reconnect_assert")


def test_a_line_is_taken_out_of_dockers_json():
    line = json.dumps({"log": w.daemon(w.TROUBLE["exception"]).decode(), "stream": "stdout"})
    assert [hit.entry.code for hit in hits(f"{line}\n".encode())] == ["exception"]


def test_an_indented_daemon_line_is_not_taken_for_an_events_body():
    pasted = w.log(w.life(1)).replace(b"...\n", b"") + w.daemon(w.ASSERTION)
    assert len(hits(b"    " + pasted.replace(b"\n", b"\n    "))) == 1


def test_a_signal_and_its_stack_dump_are_one_crash():
    (hit,) = hits(w.banner("schedd", 31) + w.STACK_DUMP)
    assert (hit.daemon, hit.pid, hit.signal) == ("schedd", 31, 11)


@pytest.mark.parametrize("kind", w.SECRETS)
def test_a_secret_is_redacted_once_and_lines_stay(kind):
    clean = redact(f"before\n{w.SECRETS[kind]}\nafter\n".encode())
    assert w.KEY[:16].encode() not in clean
    assert clean.split(b"\n")[::2] == [b"before", b"after"]
    assert redact(clean) == clean


def test_the_public_part_of_a_claim_id_stays():
    line = f"Match record (slot1@ep1 {w.HOST}#{w.START}#4#... for chaos, 1.0) deleted".encode()
    assert redact(line) == line


@pytest.mark.parametrize(
    "message",
    [
        *(
            f"ProcFamilyDirectCgroupV{version}::{verb}_family error 2 (No such file) opening cgroup.freeze"
            for version in (1, 2)
            for verb in ("suspend", "continue")
        ),
        "continue_family cgroup not found for pid 812, not signalling",
    ],
)
def test_a_freezer_that_fails_is_a_lost_family(message):
    assert [hit.entry.code for hit in hits(w.daemon(message))] == ["procd_family_lost"]
