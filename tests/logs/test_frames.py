import pytest

from chaos.checks.rules import trouble
from chaos.logs.frames import function_of
from chaos.logs.reader import Log
from tests.logs import written as w

SPAWN = b"condor_schedd(_ZN18DedicatedScheduler9spawnJobsEv+0x137) [0x55cb7ab32d47]"
HANDLER = b"/lib/libcondor_utils_23_9_6.so(_Z17unix_sig_coredumpiP9siginfo_tPv+0x78) [0x7f5a930d33e8]"
MAIN = b"/lib/libcondor_utils_23_9_6.so(_Z7dc_mainiPPc+0x1808) [0x7f5a930e2758]"


@pytest.mark.parametrize(
    ("frame", "function"),
    [
        (SPAWN, "DedicatedScheduler::spawnJobs"),
        (MAIN, "dc_main"),
        (HANDLER, None),
        (b"/lib/x86_64-linux-gnu/libstdc++.so.6(_ZSt10unexpectedv+0x0) [0x7f71f6ca15e9]", None),
        (b"/lib/x86_64-linux-gnu/libc.so.6(abort+0x22) [0x7f71f69444ac]", None),
    ],
)
def test_a_frame_names_its_function(frame, function):
    assert function_of(frame) == function


def test_a_crash_is_told_by_its_innermost_function_and_its_parent_names_the_same_bug():
    dump = w.banner("schedd", 31) + w.STACK_DUMP + b"\n".join([HANDLER, SPAWN, MAIN, b""])
    master = w.daemon(*(f"The SCHEDD (pid {pid}) died due to signal 11" for pid in (31, 77)))
    hits = [*Log("SchedLog").read([dump]).daemon.hits, *Log("MasterLog").read([master]).daemon.hits]
    crash, ours, another = trouble.findings(hits)
    assert crash.summary == "The schedd crashed (signal 11): in DedicatedScheduler::spawnJobs"
    bug = "known_bugs/parallel_missing_proc"
    assert (crash.known_bug, ours.known_bug, another.known_bug) == (bug, bug, None)
