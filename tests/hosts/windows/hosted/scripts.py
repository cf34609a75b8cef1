"""The scripts against the real Windows that this runs on, which is changed for good. See windows.yml.

Its name keeps pytest from finding it unasked. It has never run on Windows, and TestHTCondor has run nowhere.
"""

import os
import secrets
import shutil
import socket
import time
from pathlib import Path

import pytest

import chaos
from chaos.hosts.windows import RUN_ACCOUNTS, WindowsHost
from chaos.logs.reader import Log
from chaos.transports.winrm import WinRmSettings, WinRmTransport

_PERSONAL_POOL = """
CONDOR_HOST = $(FULL_HOSTNAME)
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
ALLOW_ADMINISTRATOR = $(ALLOW_ADMINISTRATOR) {login}@*
NEGOTIATOR_INTERVAL = 5
NEGOTIATOR_CYCLE_DELAY = 1
STARTER_DEBUG = D_FULLDEBUG
"""
_JOB = """
initialdir = {folder}
executable = {folder}\\job.bat
arguments = {run} job $(Cluster).$(Process) {tag} gate=1 marker=1
transfer_input_files = job.ps1
should_transfer_files = YES
load_profile = true
run_as_owner = false
request_memory = 128
request_disk = 1024
My.ChaosTag = "{tag}"
queue
"""


def eventually(look, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"not within {seconds} s"
        time.sleep(1)
    return found


def setting(name):
    return os.environ[f"CHAOS_WINDOWS_{name}"]


@pytest.fixture(scope="module")
def host():
    settings = WinRmSettings("127.0.0.1", setting("USER"), setting("PASSWORD"), port=int(setting("PORT")))
    return WindowsHost(WinRmTransport("runner", settings))


@pytest.fixture
def tag(host):
    made = f"t{secrets.token_hex(4)}"
    host.open_run(made)
    yield made
    host.perform(host.remove(host.path(host.state_root, made)))


class TestWindows:
    def test_the_probes_see_what_is_always_there(self, host):
        assert host.login().lower() == setting("USER").lower()
        assert any(process.name == "chaos_agent" for process in host.processes())
        assert host.belongings(RUN_ACCOUNTS) == ()
        assert host.boot_time() < host.ask("now") == pytest.approx(time.time(), abs=60)

    def test_a_file_comes_back_as_it_was_and_a_new_one_is_another(self, host, tag):
        folder, data = host.path(host.state_root, tag), secrets.token_bytes(300_000)
        identities = set()
        for _ in range(2):
            host.write(path := host.path(folder, "a \u00e9 [1].log"), data, mode=0o600)
            identities |= {file.identity for file in host.list_files(folder)}
        assert (host.read(path), len(identities)) == (data, 2)

    def test_a_scheduled_task_does_its_steps_and_goes(self, host, tag):
        host.write(path := host.path(host.state_root, tag, "doomed"), b"x")
        host.expire(tag, [host.remove(path)], 5)
        eventually(lambda: host.read(path) is None)
        eventually(lambda: not host.list_files(host.path(host.state_root, "_tasks")))

    def test_an_open_port_is_told_from_a_closed_one(self, host):
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
            assert host.can_connect("127.0.0.1", port)
        assert not host.can_connect("127.0.0.1", port)


@pytest.fixture(scope="class")
def _personal_pool(host):
    try:
        host.install(setting("MSI"), "localhost")
        host.configure(_PERSONAL_POOL.format(login=host.login()))
        host.perform(host.restart_condor())
        store = [r"C:\Condor\bin\condor_store_cred.exe", "add", "-p", "-"]
        password = setting("PASSWORD").encode()
        eventually(lambda: host.transport.run(store, timeout=60, stdin=password).status == 0)
        yield
        host.perform(host.put_back())
        host.perform(host.stop_condor())
    finally:
        for folder in filter(os.path.isdir, (r"C:\Condor\log", host.path(host.state_root, "_installer"))):
            unwanted = shutil.ignore_patterns(".*", "*Lock")
            shutil.copytree(folder, "runs/logs", ignore=unwanted, dirs_exist_ok=True)
    host.perform(host.uninstall())
    assert (host.service_state(), os.path.exists(r"C:\Condor")) == (None, False)


@pytest.fixture
def job(host, tag):
    """The process of a job that has marked its profile, and waits at the gate."""
    run = host.path(host.state_root, tag)
    folder = host.path(run, "submitted")
    for name in ("job.bat", "job.ps1"):
        lines = (Path(chaos.__file__).parent / "workloads/remote" / name).read_bytes().splitlines()
        host.write(host.path(folder, name), b"\r\n".join([*lines, b""]))
    host.write(file := host.path(folder, "job.sub"), _JOB.format(folder=folder, run=run, tag=tag).encode())
    host.run(["condor_submit", file]).check(host.name, "condor_submit")
    (attempt,) = eventually(lambda: host.attempts(tag))
    yield next(process for process in host.processes() if process.pid == attempt["pid"])
    host.run(["condor_rm", "-all"])
    eventually(lambda: not starters(host) and not any(process.tag == tag for process in host.processes()))
    host.perform(host.remove_profiles(tag))
    assert host.belongings(RUN_ACCOUNTS) == ()


def starters(host):
    return [process for process in host.processes() if process.name == "condor_starter"]


def finish(host, tag):
    host.write(host.path(host.state_root, tag, "gate"), b"")
    eventually(lambda: not starters(host))


def trouble(host, name):
    return {hit.entry.code for hit in Log(name).read([host.read(rf"C:\Condor\log\{name}")]).daemon.hits}


@pytest.mark.usefixtures("_personal_pool")
class TestHTCondor:
    def test_the_login_may_command_it_and_open_its_port(self, host, tag):
        assert host.run(["condor_reconfig"]).status == 0
        host.perform(host.admit_pool(tag))
        host.perform(host.unblock_ports(tag))

    def test_a_profile_is_seen_whole_and_goes_with_its_job(self, host, tag, job):
        seen = host.belongings(RUN_ACCOUNTS)
        assert {(one.kind, one.account, one.unused) for one in seen} == {
            (kind, job.user, False) for kind in ("folder", "hive", "profile_key", "profile")
        }
        assert job.tag == tag
        finish(host, tag)
        assert host.belongings(RUN_ACCOUNTS) == ()

    def test_a_job_is_frozen_and_thawed(self, host, job):
        for signal, stopped in (("STOP", True), ("STOP", True), ("CONT", False)):
            assert host.perform(host.signal(job, signal))
            assert [one.stopped for one in host.processes() if one.identity == job.identity] == [stopped]

    def test_a_held_profile_is_left_and_names_its_holder(self, host, tag, job):
        held = host.perform(host.hold_profile(tag, job.user, 600))
        try:
            finish(host, tag)
            assert any(f"(pid {held['pid']})" in str(one.holder) for one in host.belongings(RUN_ACCOUNTS))
        finally:
            host.perform(host.release_profile(tag))
        assert host.belongings(RUN_ACCOUNTS)

    @pytest.mark.parametrize("signal", ["KILL", "SEGV"])
    def test_a_starters_death_is_logged_and_leaves_the_profile(self, host, job, signal):
        (starter,) = starters(host)
        assert host.perform(host.signal(starter, signal))
        host.run(["condor_rm", "-all"])
        eventually(lambda: not starters(host))
        assert "starter_killed" in trouble(host, "StartLog")
        assert job.user in {one.account for one in host.belongings(RUN_ACCOUNTS)}
