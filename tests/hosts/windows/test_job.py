"""job.ps1 in PowerShell on Linux, held to what job.py does."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import pytest

from tests.hosts.windows.waiting import eventually

REMOTE = files("chaos.workloads.remote")


@pytest.fixture
def start(windows, machine):
    script = machine.put(r"C:\Condor\execute\dir_1\job.ps1", (REMOTE / "job.ps1").read_bytes())
    folder = machine.make_folder(r"C:\ProgramData\htcondor-chaos\t1\attempts").parent
    account = machine.account
    environment = {
        "HOME": machine.path("home"),
        "USERPROFILE": machine.make_folder(r"C:\Users\condor-slot1"),
        "PATH": os.defpath,
        "STANDIN": machine.folder,
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    }

    @contextmanager
    def running(*options, program=(windows.pwsh, "-NoProfile", "-File", script), unprivileged=True):
        with subprocess.Popen(
            [*program, folder, "a", "7.10", "0042", *options],
            cwd=script.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            user=account.pw_uid if account and unprivileged else None,
            group=account.pw_gid if account and unprivileged else None,
            start_new_session=True,
        ) as job:
            try:
                yield job
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(job.pid, signal.SIGKILL)

    return running


def test_it_gives_the_same_output_status_and_record_as_its_twin(start, host, machine):
    machine.put(r"C:\Condor\execute\dir_1\in put", bytes(range(256)) * 5000)
    options = ["input=in put", "output=1100000", "status=3", "seconds=0.1"]
    python = (sys.executable, REMOTE / "job.py")
    with start(*options) as job, start(*options, program=python, unprivileged=False) as twin:
        assert (job.stdout.read(), job.wait()) == (twin.stdout.read(), twin.wait())
    first, second = host.attempts("t1")
    assert first.keys() == second.keys()
    for record in (first, second):
        assert (record["task"], record["job"], record["completed"], record["children"]) == (
            "a",
            "7.10",
            True,
            [],
        )
        assert all(begin <= end for begin, end in record["alive"])


@pytest.mark.matrix
def test_a_planned_failure_leaves_no_record(start, host):
    host.open_run("t1")
    with start("try=1", "flaky=2") as job:
        assert job.wait() == 75
    assert host.attempts("t1") == []


@pytest.mark.matrix
def test_it_holds_at_the_gate_and_starts_the_children_ordered(start, host):
    run = host.path(host.state_root, "t1")
    with start("gate=1") as job:
        (record,) = eventually(lambda: host.attempts("t1"))
        host.write(host.path(run, "orders", record["name"]), b"double_forked holding_profile\n")
        children = eventually(lambda: host.attempts("t1")[0]["children"])
        orphan, holder = (child["pid"] for child in children)
        processes = {process.pid: process for process in host.processes()}
        assert processes[orphan].ppid != job.pid == processes[holder].ppid
        assert {(processes[pid].job, processes[pid].tag) for pid in (job.pid, orphan, holder)} == {
            ("7.10", "t1")
        }
        assert [found.holder for found in host.belongings("condor-slot1")] == [f"pwsh.exe (pid {holder})"]
        assert job.poll() is None
        host.write(host.path(run, "gate"), b"")
        assert job.wait() == 0
        assert Path(f"/proc/{orphan}").exists()


@pytest.mark.parametrize(
    "twin", [{}, {"program": (sys.executable, REMOTE / "job.py"), "unprivileged": False}]
)
def test_a_job_that_is_told_to_stay_ignores_the_open_gate(start, host, machine, twin):
    machine.put(r"C:\ProgramData\htcondor-chaos\t1\gate", b"")
    stay = machine.put(r"C:\ProgramData\htcondor-chaos\t1\stay-7.10", b"")
    with start("gate=1", **twin) as job:
        eventually(
            lambda: [1 for one in host.attempts("t1") for first, last in one["alive"] if last > first + 1]
        )
        assert job.poll() is None
        stay.unlink()
        assert job.wait() == 0


@pytest.mark.matrix
def test_a_later_job_tells_that_it_inherited_a_profile(start, host):
    for _ in range(2):
        with start("marker=1") as job:
            assert job.wait() == 0
    first, second = sorted(host.attempts("t1"), key=lambda record: record["alive"])
    assert (first["inherited"], second["inherited"]) == (False, True)
    assert second["profile"].endswith("/condor-slot1")


@pytest.mark.matrix
def test_a_job_without_its_profile_runs_and_says_so(start, host, machine):
    machine.path(r"C:\Users\condor-slot1").rmdir()
    with start("marker=1") as job:
        assert job.wait() == 0
    assert [record["profile"] for record in host.attempts("t1")] == [""]
