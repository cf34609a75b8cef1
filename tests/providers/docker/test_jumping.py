"""The clock that jumps, on programs of this machine in a cgroup of their own."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from chaos.model.errors import PoolError
from chaos.pool.forming import holds_within
from chaos.pool.jumping import page
from chaos.pool.jumping.clock import JumpingClock, Survey
from chaos.providers.docker.build import FILES
from tests.needs import require

DAY = 86400
PRELUDE = """
import ctypes, errno, os, select, signal, socket, subprocess, threading, time
libc = ctypes.CDLL(None, use_errno=True)
def jumped():
    return time.monotonic() - time.clock_gettime(time.CLOCK_MONOTONIC_RAW)
def connected():
    server = socket.create_server(("127.0.0.1", 0))
    return socket.create_connection(server.getsockname()), server.accept()[0]
"""
ROOTS = [Path("/sys/fs/cgroup", name) for name in ("cpuacct", "unified", "")]
ROOTS = [root for root in ROOTS if (root / "cgroup.procs").exists()]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    require(shutil.which("gcc") and ROOTS and os.geteuid() == 0, "needs gcc, cgroups and root")
    folder = tmp_path_factory.mktemp("jump")
    flags = ["-O2", "-Wall", "-Werror", "-shared", "-fPIC", f'-DJUMP_FOLDER="{folder}/shared"']
    subprocess.run(["gcc", *flags, "-o", folder / "jump.so", FILES / "jump.c", "-ldl"], check=True)
    return folder


@dataclass
class Rig:
    clock: JumpingClock
    folder: Path
    cgroup: Path
    started: list

    def start(self, code, *, preload=True):
        enter = 'echo $$ > "$0/cgroup.procs"; echo; exec "$@"'
        argv = ["sh", "-c", enter, self.cgroup, sys.executable, "-Suc", PRELUDE + textwrap.dedent(code)]
        environment = {"PATH": os.defpath} | ({"LD_PRELOAD": str(self.folder / "jump.so")} if preload else {})
        child = subprocess.Popen(argv, env=environment, stdout=subprocess.PIPE, text=True)
        self.started.append(child)
        child.stdout.readline()
        return child

    def finish(self, child):
        """Each wait that is meant to be skipped is longer than this on a real clock."""
        limit = time.monotonic() + 120
        while child.poll() is None:
            assert time.monotonic() < limit, self.clock.kept_busy
            self.clock.idle(DAY / 24, self.clock.event())
        assert child.returncode == 0
        return child.stdout.read()

    def run(self, code, **options):
        return self.finish(self.start(code, **options))


@pytest.fixture
def rig(built, request):
    cgroup = getattr(request, "param", ROOTS[0]) / f"htcondor-chaos-test-{secrets.token_hex(4)}"
    cgroup.mkdir()
    shutil.rmtree(built / "shared", ignore_errors=True)
    page.lay_out(str(built / "shared"))
    rig = Rig(JumpingClock(lambda _: Survey([str(cgroup)])), built, cgroup, [])
    rig.clock.start(str(built / "shared"))
    yield rig
    rig.clock.stop()
    for child in rig.started:
        child.kill()
        child.communicate()
    for inner in [*(path for path in cgroup.iterdir() if path.is_dir()), cgroup]:
        inner.rmdir()


def test_each_kind_of_wait_is_skipped_and_ends_on_time(rig):
    told = rig.run("""
        quiet, _ = os.pipe()
        poll, epoll = select.poll(), select.epoll()
        poll.register(quiet), epoll.register(quiet)
        for wait in (
            lambda: time.sleep(500),
            lambda: libc.sleep(500),
            lambda: libc.usleep(500_000_000),
            lambda: select.select([quiet], [], [quiet], 500),
            lambda: poll.poll(500_000),
            lambda: epoll.poll(500),
            lambda: subprocess.run(["sleep", "500"]),
        ):
            before, skipped = time.time(), jumped()
            wait()
            print(time.time() - before, jumped() - skipped)
    """)
    rows = [tuple(map(float, line.split())) for line in told.splitlines()]
    assert len(rows) == 7
    assert all(passed >= 500 and skipped <= 500.3 for passed, skipped in rows)


WORK = {
    "computing": "while time.thread_time() < 0.4: pass",
    "a disk": "file = open(os.environ['LD_PRELOAD'] + '.data', 'wb', 0)\n"
    "for _ in range(20): file.write(bytes(9999)), os.fsync(file)",
    "a lock with a timeout": "threading.Event().wait(0.4)",
    "an alarm": "signal.signal(signal.SIGALRM, lambda *_: 0), signal.setitimer(0, 0.4), signal.pause()",
    "another program's timer": "subprocess.run(['timeout', '0.4', 'sleep', '999'])",
    "a program without the library": "subprocess.run(['/bin/sleep', '0.4'], env={})",
    "its select": "subprocess.run([os.readlink('/proc/self/exe'), '-Sc', "
    "'import select; select.select([], [], [], 0.4)'], env={})",
    "a socket's timeout": "a, b = connected()\n"
    "a.setsockopt(1, socket.SO_RCVTIMEO, bytes(8) + (400000).to_bytes(8, 'little'))\n"
    "libc.recv(a.fileno(), bytes(9), 1, 0)",
    "a delayed acknowledgement": "a, b = connected()\nfor _ in range(20):\n"
    " a.send(b'1'), a.send(b'2'), b.recv(1)\n"
    " select.select([a, b], [], [], 999), b.recv(1), b.send(b'3'), a.recv(1)",
}


@pytest.mark.parametrize("work", WORK)
def test_work_and_the_kernels_own_waits_are_never_jumped_over(rig, work):
    code = f"before = jumped()\n{WORK[work]}\nduring = jumped()\ntime.sleep(500)\n"
    during, afterwards = map(float, rig.run(code + "print(during - before, jumped() - during)").split())
    assert during < 0.5 and afterwards > 400


@pytest.mark.parametrize("rig", ROOTS, indirect=True, ids=str)
def test_work_in_an_inner_cgroup_counts(rig):
    (rig.cgroup / "job").mkdir()
    told = rig.run(f"""
        with open("{rig.cgroup}/job/cgroup.procs", "w") as file:
            file.write("0")
        before = jumped()
        while time.thread_time() < 0.4: pass
        print(jumped() - before)
        time.sleep(500)
    """)
    assert float(told) < 0.5


def test_messages_in_flight_meet_no_jump(rig):
    told = rig.run("""
        a, b = connected()
        if not (child := os.fork()):
            a.close()
            while select.select([b], [], [], 999) and b.recv(1):
                b.send(b"!")
            os._exit(0)
        before = jumped()
        for _ in range(3000):
            a.send(b"?"), select.select([a], [], [], 999), a.recv(1)
        print(jumped() - before)
        a.close(), os.waitpid(child, 0)
    """)
    assert float(told) < 0.5


@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_a_sleeper_that_is_killed_or_stopped_holds_nobody_up(rig, harm):
    victim = rig.start("print()\nfor _ in range(3): time.sleep(300)")
    victim.stdout.readline()
    rig.clock.idle(10)
    victim.send_signal(harm)
    assert rig.run("time.sleep(5000); print('woke')") == "woke\n"
    if harm == signal.SIGSTOP:
        victim.send_signal(signal.SIGCONT)
        rig.finish(victim)


def test_time_jumps_only_while_the_harness_waits_and_the_map_says_how_far(rig):
    sleeper = rig.start("print(); time.sleep(9999)")
    sleeper.stdout.readline()
    assert abs(rig.clock.now() - time.time()) < 0.5
    end = rig.clock.now() + 600
    rig.clock.idle(600)
    wall, pool = rig.clock.time_map[-1]
    assert rig.clock.now() >= end and 480 < pool - wall <= 600.01
    assert rig.clock.now() - time.time() == pytest.approx(pool - wall, abs=0.5)


def test_without_its_timekeeper_a_pool_goes_on_at_real_speed(rig):
    sleeper = rig.start("print(); time.sleep(602)")
    sleeper.stdout.readline()
    rig.clock.idle(600)
    rig.clock.stop()
    assert holds_within(120, lambda: sleeper.poll() == 0)
    with pytest.raises(PoolError, match="timekeeper"):
        holds_within(60, lambda: rig.clock.idle(1))


def test_select_answers_as_the_kernels_does(rig):
    code = """
        closed, end = os.pipe()
        os.close(end)
        print(select.select([], [], [closed], 0.2), select.select([closed], [], [], 5) == ([closed], [], []))
        signal.signal(signal.SIGALRM, lambda *_: 0), signal.setitimer(0, 0.1, 0.1)
        print(libc.select(0, None, None, None, None), ctypes.get_errno() == errno.EINTR)
        signal.setitimer(0, 0)
        os.close(closed)
        try:
            select.select([closed], [], [], 5)
        except OSError as error:
            print(error.errno == errno.EBADF)
    """
    assert rig.run(code) == rig.run(code, preload=False) == "([], [], []) True\n-1 True\nTrue\n"
