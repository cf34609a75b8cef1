"""The clock library on its own, preloaded into a Python on this machine."""

import shutil
import subprocess
import sys
import textwrap
import time

import pytest

from chaos.providers.docker.build import FILES
from tests.needs import require

RATE = 1000
PRELUDE = """
import ctypes, errno, os, select, signal, socket, threading, time
libc = ctypes.CDLL(None, use_errno=True)
class Span(ctypes.Structure):
    _fields_ = [("seconds", ctypes.c_int64), ("nanoseconds", ctypes.c_int64)]
def interrupt_soon():
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    require(shutil.which("gcc") and sys.platform == "linux", "needs gcc on Linux")
    folder = tmp_path_factory.mktemp("clock")
    flags = ["-O2", "-Wall", "-Werror", "-shared", "-fPIC", f'-DCLOCK_FILE="{folder}/clock"']
    subprocess.run(["gcc", *flags, "-o", folder / "clock.so", FILES / "clock.c", "-ldl"], check=True)
    return folder


@pytest.fixture
def under_clock(built):
    def run(code, setting=None):
        (built / "clock").write_text(f"{int(time.time())} {RATE}\n" if setting is None else setting)
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
        environment = {"LD_PRELOAD": str(built / "clock.so")}
        # Each wait below is longer than this on a real clock.
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize(
    "call",
    ["time.time()", "libc.time(None)", "(libc.gettimeofday(ctypes.byref(s := Span()), None), s.seconds)[1]"],
)
def test_every_process_counts_from_the_same_epoch(under_clock, call):
    epoch = int(time.time()) - 5000
    before = time.time()
    told = float(under_clock(f"print({call})", f"{epoch} 60\n"))
    assert epoch + (before - epoch) * 60 - 1 <= told <= epoch + (time.time() - epoch) * 60


@pytest.mark.parametrize("setting", ["", "garbage", "1700000000 1\n", "1700000000 0\n"])
def test_without_a_rate_the_clock_is_real(under_clock, setting):
    before = time.time()
    assert before <= float(under_clock("print(time.time())", setting)) <= time.time()


def test_time_never_runs_backwards(under_clock):
    told = under_clock("""
        for clock in (time.CLOCK_REALTIME, time.CLOCK_MONOTONIC, 5, 6):  # and their coarse twins
            readings = [time.clock_gettime_ns(clock) for _ in range(50_000)]
            print(readings == sorted(readings) and readings[0] < readings[-1])
    """)
    assert told.split() == ["True"] * 4


@pytest.mark.parametrize(
    "wait",
    [
        "time.sleep(200)",
        "libc.sleep(200)",
        "libc.usleep(200_000_000)",
        "libc.nanosleep(ctypes.byref(Span(200, 0)), None)",
        "select.select([], [], [], 200)",
        "select.poll().poll(200_000)",
        "select.epoll().poll(200)",
        "libc.ppoll(None, 0, ctypes.byref(Span(200, 0)), None)",
        "libc.pselect(0, None, None, None, ctypes.byref(Span(200, 0)), None)",
        "threading.Event().wait(200)",
    ],
)
def test_a_wait_is_shortened_and_never_ends_early(under_clock, wait):
    assert float(under_clock(f"began = time.monotonic(); {wait}; print(time.monotonic() - began)")) >= 200


def test_an_interrupted_sleep_tells_the_pool_time_that_is_left(under_clock):
    told = under_clock("""
        left, began = Span(), time.monotonic()
        interrupt_soon()
        status = libc.nanosleep(ctypes.byref(Span(1_000_000, 0)), ctypes.byref(left))
        print(status, errno.errorcode[ctypes.get_errno()], left.seconds, time.monotonic() - began)
        signal.setitimer(signal.ITIMER_REAL, 0)
    """)
    status, error, left, passed = told.split()
    assert (status, error) == ("-1", "EINTR")
    assert 1_000_000 - float(passed) - 1 <= int(left) <= 1_000_000


def test_the_longest_waits_do_not_wrap(under_clock):
    told = under_clock("""
        interrupt_soon()
        forever, left = Span(2**63 - 1, 999_999_999), Span()
        print(libc.nanosleep(ctypes.byref(forever), ctypes.byref(left)), left.seconds > 2**32)
        print(errno.errorcode[libc.clock_nanosleep(time.CLOCK_REALTIME, 1, ctypes.byref(forever), None)])
        print(libc.poll(None, 0, 2**31 - 1), errno.errorcode[ctypes.get_errno()])
        signal.setitimer(signal.ITIMER_REAL, 0)
    """)
    assert told.split() == ["-1", "True", "EINTR", "-1", "EINTR"]


def test_an_invalid_wait_is_still_refused(under_clock):
    told = under_clock("""
        for span in (Span(-1, 0), Span(0, 2 * 10**9)):
            print(libc.nanosleep(ctypes.byref(span), None), errno.errorcode[ctypes.get_errno()])
    """)
    assert told.split() == ["-1", "EINVAL"] * 2


def test_a_stopped_process_holds_no_other_up(under_clock):
    told = under_clock("""
        if (child := os.fork()) == 0:
            while True:
                time.time()
        for _ in range(50):
            os.kill(child, signal.SIGSTOP)
            os.waitpid(child, os.WUNTRACED)
            time.sleep(1)
            os.kill(child, signal.SIGCONT)
        os.kill(child, signal.SIGKILL)
        print("went on")
    """)
    assert told == "went on\n"


def test_keepalive_follows_the_clock(under_clock):
    told = under_clock("""
        connection = socket.socket()
        for seconds in (30_000, 1):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, seconds)
            print(connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE))
    """)
    assert told.split() == ["30", "1"]
