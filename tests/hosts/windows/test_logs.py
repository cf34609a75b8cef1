"""What HTCondor's Windows build logs. The lines are synthetic, made to the formats in its source."""

from dataclasses import replace

import pytest

from chaos.checks.guarantees.daemon_logs import check
from chaos.checks.loose import check_paths
from chaos.engine.collecting import collect_logs, log_sizes
from chaos.logs.activity import Activity
from chaos.logs.reader import Log
from chaos.model.case import Role
from chaos.pool.live import Node
from tests.checks.logged import evidence
from tests.logs import written as w

CRASH = ("Intercepting an unhandled exception.", "Dropping a core file.")
STACK = rb"""//=====================================================
PID: 812
Exception code: C0000005 ACCESS_VIOLATION
Fault address:  00007FF6A1B21234 01:0000000000020234 C:\Condor\bin\condor_master.exe

Registers:
EAX: 0000000000000000

Call stack:
Address           Frame
00007FFB10001000  000000A1B2C3F000  strlen+31
00007FF6A1B21234  000000A1B2C3F100  Daemons::StartAllDaemons (C:\src\masterDaemon.cpp:2400)
00007FF6A1B29999  000000A1B2C3F200  DaemonCore::Driver+1A2

//=====================================================
""".replace(b"\n", b"\r\n")


def log(daemon, *messages, banner=True):
    start = (f"** condor_{daemon}.exe (CONDOR_{daemon.upper()}) STARTING UP", "** PID = 812")
    return w.daemon(*(start if banner else ()), *messages).replace(b"\n", b"\r\n")


@pytest.fixture(params=["check", "run"])
def errors(request, tmp_path):
    """What `check` makes of a Windows node's log folder, and what a run does."""

    def found(files):
        if request.param == "run":
            built = evidence(tmp_path, {f"nodes/ap/log/{name}": data for name, data in files.items()})
            nodes = tuple(replace(node, os="windows") for node in built.case.nodes)
            findings = check(replace(built, case=replace(built.case, nodes=nodes)))
        else:
            for name, data in files.items():
                (tmp_path / name).write_bytes(data)
            findings = check_paths([str(tmp_path)]).findings
        return [finding for finding in findings if finding.severity == "error"]

    found.in_run = request.param == "run"
    return found


@pytest.mark.parametrize(
    "end",
    [
        "exited with status -1",
        "exited with status 3",
        "exited with status -1073740940",
        "exited with status 1073807364",
        "died on signal -1073741819 (exception -1073741819 ACCESS_VIOLATION)",
    ],
)
def test_a_starter_that_was_killed_or_crashed_is_an_error(errors, end):
    (found,) = errors({"StartLog": log("startd", f"Starter pid 50 {end}")})
    assert (found.code, found.daemon) == ("starter_killed", "starter")


@pytest.mark.parametrize("status", [0, 2, 30])
def test_a_starter_that_chose_its_status_was_not_killed(errors, status):
    assert errors({"StartLog": log("startd", f"Starter pid 50 exited with status {status}")}) == []


@pytest.mark.parametrize(
    ("files", "summary"),
    [
        ({"MasterLog": log("master", *CRASH)}, "The master crashed."),
        ({"core.MASTER.WIN32": STACK}, "The master crashed: in Daemons::StartAllDaemons"),
        (
            {"MasterLog": log("master", *CRASH), "core.MASTER.WIN32": STACK},
            "The master crashed: in Daemons::StartAllDaemons",
        ),
    ],
    ids=["log", "stack", "both"],
)
def test_a_crash_of_the_master_is_one_error(errors, files, summary):
    assert [found.summary for found in errors(files)] == [summary]


def test_the_stack_of_another_process_is_another_crash(errors):
    files = {"MasterLog": log("master", *CRASH), "core.MASTER.WIN32": STACK.replace(b"812", b"4004")}
    assert len(errors(files)) == 2


@pytest.mark.parametrize(("status", "bug"), [(1, "known_bugs/multi_startd_procd"), (9, None), (-1, None)])
def test_the_procds_status_is_no_signal(errors, status, bug):
    """A run on an existing pool collects no banner, but knows the node's system."""
    line = f"procd (pid = 20) exited unexpectedly with status {status}"
    (found,) = errors({"StartLog": log("startd", line, banner=not errors.in_run)})
    assert (found.summary, found.known_bug) == ("The procd died.", bug)


@pytest.mark.parametrize("folder", [r"C:\Condor", r"D:\condor_25", r"C:\Program Files\condor_x y"])
def test_the_master_names_its_child_wherever_it_is_installed(folder):
    line = rf'Started DaemonCore process "{folder}\bin\condor_startd.exe -f", pid and pgroup = 40'
    starts = Log("MasterLog", Activity()).read([log("master", line)]).activity.starts
    assert [(start.daemon, start.pid) for start in starts] == [("master", 812), ("startd", 40)]


def test_a_stack_is_collected_whole_if_it_was_written_during_the_case(host, machine, tmp_path):
    """Windows writes the next one into the same file, which may keep its size."""
    node = Node("win1", (Role.EXECUTE,), host, "", facts=host.facts())
    old, new = (machine.put(rf"C:\Condor\log\core.{name}.WIN32", STACK) for name in ("STARTD", "MASTER"))
    before = log_sizes(node)
    new.write_bytes(STACK.replace(b"812", b"816"))
    collected = {path.name: path.read_bytes() for path in collect_logs(node, tmp_path, before)}
    assert (collected.get(new.name), collected.get(old.name, b"")) == (new.read_bytes(), b"")
