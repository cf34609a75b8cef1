import pytest

from chaos.logs.addresses import abridged
from chaos.logs.obstacles import LogEnd, Stage, obstacles

AT = "03/01/26 10:00:00 "
NOISE = "".join(
    f"{AT}{line}\n"
    for line in (
        "Failed to set required limits for MAX_FILE_DESCRIPTORS. errno: 1(Operation not permitted)",
        "JavaDetect: failed to execute /usr/bin/java -classpath /usr/lib/condor:. CondorJavaInfo old",
        "Failed to write ToE tag to .job.ad file (13): Permission denied",
        "      Rejected 2.0 chaos@chaos.test <10.0.0.2:9618?noUDP>: no match found",
        "Group <none> - skipping, at or over quota (quota=0) (usage=0) (allocation=0)",
        "CronJob: 'GPUS' (pid 40) exit_status=0",
    )
)
DAEMONS = ("COLLECTOR", "NEGOTIATOR", "STARTD", "STARTER", "SHADOW")


def quoted(daemon, text, stage):
    logs = [LogEnd(one, f"{one} log", NOISE + text * (one == daemon) + NOISE) for one in DAEMONS]
    return [line.removeprefix(AT) for _, line in obstacles(logs, stage)]


@pytest.mark.parametrize(
    ("daemon", "stage", "line"),
    [
        (
            "COLLECTOR",
            Stage.FORMING,
            "PERMISSION DENIED to condor@pool from host 10.0.0.3 for command 0: "
            "reason: ADVERTISE_STARTD authorization policy contains no matching ALLOW entry for this request",
        ),
        ("STARTD", Stage.FORMING, 'ERROR "Invalid SLOT_TYPE_1" at line 9 in file slot_builder.cpp'),
        (
            "STARTD",
            Stage.MATCHING,
            'Create_Process: Cannot access specified executable "/opt/probe": errno = 2',
        ),
        ("NEGOTIATOR", Stage.MATCHING, "Group physics - skipping, at or over quota (quota=1) (usage=2)"),
        ("NEGOTIATOR", Stage.MATCHING, "Rejected 3.0 a@b <10.0.0.2:9618>: concurrency limit idl reached"),
        ("STARTER", Stage.STARTING, "Cannot find/execute USER_JOB_WRAPPER file /opt/wrap"),
    ],
)
def test_the_line_that_says_why_is_found_among_those_of_a_healthy_pool(daemon, stage, line):
    assert quoted(daemon, f"{AT}{line}\n", stage) == [line]
    assert quoted(daemon, "", stage) == []


def test_a_failed_cron_job_is_quoted_with_its_last_complaint():
    exited = "CronJob: 'DISK' (pid 31) exit_status=1"
    text = (
        f"{AT}{exited}\n{AT}CronJob: 'DISK' (pid 31) produced 3 lines of standard error, which follow.\n"
        f"{AT}Traceback (most recent call last):\n  File 'probe', line 1\nImportError: no psutil\n"
    )
    assert quoted("STARTD", text, Stage.MATCHING) == [exited, "ImportError: no psutil"]
    assert quoted("STARTD", text, Stage.FORMING) == []


def test_an_address_keeps_its_host_and_port():
    line = "from <10.0.0.2:9618?addrs=10.0.0.2-9618&alias=ap&sock=schedd_1> to <[fd00::2]:9618?noUDP>, a<b?c>"
    assert abridged(line) == "from <10.0.0.2:9618> to <[fd00::2]:9618>, a<b?c>"
