"""Processes and scratch. The planted processes and the job ads are synthetic."""

from dataclasses import replace

import pytest

from chaos.model.errors import PoolError, Unsupported
from chaos.model.snapshot import Scratch
from chaos.transports.windows_line import powershell
from tests.hosts.windows.waiting import eventually

BASE = 5_000_000  # above any pid that Linux gives


def planted(pid, ppid, name, user="SYSTEM", **more):
    return {"pid": BASE + pid, "ppid": BASE + ppid, "name": name, "user": user, "started": pid, **more}


def test_processes_are_traced_to_their_jobs(host, machine):
    machine.put(
        rf"C:\Condor\execute\dir_{BASE + 10}\.job.ad", 'ClusterId = 7\r\nProcId = 0\r\nChaosTag = "t1"\r\n'
    )
    machine.put(rf"C:\Condor\execute\dir_{BASE + 20}\scratch\.job.ad", "ClusterId = 8\r\nProcId = 3\r\n")
    orphan = (
        r'powershell.exe -File "job.ps1" "C:\ProgramData\htcondor-chaos\t0" "a" "5.1" "1" "linger=detached"'
    )
    machine.change(
        processes=[
            planted(1, 0, "condor_startd"),
            planted(2, 99, "powershell", "condor-slot4", command=orphan),
            planted(3, 10, "older_than_its_parents_pid", "condor-slot1"),
            planted(10, 1, "condor_starter"),
            planted(11, 10, "cmd", "condor-slot1"),
            planted(12, 11, "powershell", "condor-slot1", stopped=True),
            planted(13, 99, "escaped", "condor-slot1"),
            planted(20, 1, "condor_starter"),
            planted(21, 20, "matlab", "condor-slot2"),
            planted(30, 1, "condor_starter"),
        ]
    )
    seen = {p.pid - BASE: (p.name, p.user, p.stopped, p.job, p.tag) for p in host.processes() if p.pid > BASE}
    assert seen == {
        1: ("condor_startd", "SYSTEM", False, None, None),
        2: ("powershell", "condor-slot4", False, "5.1", "t0"),
        3: ("older_than_its_parents_pid", "condor-slot1", False, None, None),
        10: ("condor_starter", "SYSTEM", False, "7.0", "t1"),
        11: ("cmd", "condor-slot1", False, "7.0", "t1"),
        12: ("powershell", "condor-slot1", True, "7.0", "t1"),
        13: ("escaped", "condor-slot1", False, "7.0", "t1"),
        20: ("condor_starter", "SYSTEM", False, "8.3", ""),
        21: ("matlab", "condor-slot2", False, "8.3", ""),
        30: ("condor_starter", "SYSTEM", False, None, None),
    }


def test_an_empty_process_list_is_not_believed(host, machine):
    machine.change(empty=["Win32_Process"])
    with pytest.raises(PoolError, match="didn't see itself"):
        host.processes()


@pytest.mark.parametrize("last", ["KILL", pytest.param("SEGV", marks=pytest.mark.matrix)])
def test_signals_reach_only_the_very_process(windows, host, last):
    transport = windows.transport("ssh")
    channel = transport.open(powershell("/bin/sh -c 'ulimit -c 0; exec sleep 600'"), timeout=30)

    def sleeper():
        return next((process for process in host.processes() if process.name == "sleep"), None)

    process = eventually(sleeper)
    assert host.perform(host.signal(replace(process, started="1"), last)) is False
    assert host.perform(host.signal(process, "STOP")) is True
    assert sleeper().stopped
    assert host.perform(host.signal(process, "CONT")) is True
    assert not sleeper().stopped
    assert host.perform(host.signal(process, last)) is True
    assert sleeper() is None
    channel.close()
    transport.close()


def test_scratch_and_spool_are_listed_with_their_jobs(host, machine):
    machine.put(r"C:\Condor\execute\dir_1\.job.ad", 'ClusterId = 7\nProcId = 0\nChaosTag = "t1"\n')
    machine.put(r"C:\Condor\execute\dir_1.recover", "")
    machine.make_folder(r"C:\Condor\spool\7\2\cluster7.proc2.subproc0")
    machine.put(r"C:\Condor\spool\job_queue.log", "")
    assert set(host.scratch(execute=[r"C:\Condor\execute"], spool=[r"C:\Condor\spool"])) == {
        Scratch(r"C:\Condor\execute\dir_1", "7.0", "t1"),
        Scratch(r"C:\Condor\execute\dir_1.recover"),
        Scratch(r"C:\Condor\spool\7\2\cluster7.proc2.subproc0", "7.2"),
    }


def test_a_missing_execute_folder_is_not_an_empty_one(host):
    assert host.scratch(execute=[r"C:\Condor\execute"], spool=[]) == ()
    with pytest.raises(PoolError, match="elsewhere"):
        host.scratch(execute=[r"C:\elsewhere"], spool=[])


def test_a_programs_arguments_stay_text(host):
    words = ["", "a b", 'say "hi"', "$(exit 3); `n", "%PATH% & ^", "C:\\ends in\\", "é✓'"]
    result = host.run(["/bin/sh", "-c", 'printf "%s\\n" "$@"; echo no >&2; exit 5', "sh", *words])
    assert (result.status, result.text.split("\n")[:-1], result.stderr) == (5, words, b"no\n")


@pytest.mark.matrix
def test_a_program_is_ended_at_its_deadline(host):
    with pytest.raises(PoolError, match="sleep didn't end within 1 s"):
        host.call("run", {"argv": ["sleep", "600"], "seconds": 1})


def test_what_windows_cannot_do_is_unsupported(host):
    for attempt in (
        lambda: host.run(["whoami"], user="alice"),
        lambda: host.run(["job.BAT", "a&b"]),
        lambda: host.call("fill", {}),
    ):
        with pytest.raises(Unsupported):
            attempt()
