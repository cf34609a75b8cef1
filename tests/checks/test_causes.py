"""Each lost run, hold, failure and daemon start needs a cause, and a ticket fits only what its fault hit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos import Account, Promise, faults
from chaos.checks.judge import recovery_seconds
from tests.checks.built import ROLES, Built
from tests.logs import written as w

PASS, LAST = ("pass", set()), ("ep2", 3000, 3010)
LOST = (("ep1", 1000, 1100, "cut off"), LAST)
KILL = (faults.KillNode(), "ep1", 1090, 1150)


@pytest.fixture
def built(tmp_path):
    return Built(tmp_path)


def test_a_job_that_runs_once_passes(built):
    assert built.job(LAST).outcome() == PASS


def test_a_rerun_needs_a_cause(built):
    assert built.job(*LOST).outcome() == ("fail", {"unexplained_rerun"})
    assert built.fault(*KILL).outcome() == PASS
    assert built.outcome(promises=(Promise.NO_RERUN,)) == ("fail", {"rerun"})


def test_a_victim_is_whatever_ran_on_the_node(built):
    built.job(*LOST).job(("ep1", 1089, 1100, "cut off"), LAST).fault(*KILL, victims=["1.0"])
    assert built.outcome(promises=(Promise.ONLY_VICTIMS_RERUN,)) == PASS
    (recovery,) = Account.of(built.evidence()).recoveries
    assert [job.name for job, _ in recovery.victims] == ["1.0", "1.1"]


def test_a_ticket_is_used_up(built):
    built.job(("ep1", 1000, 1100, "evicted"), ("ep1", 1105, 1110, "evicted"), LAST)
    assert built.fault(faults.Vacate(), "ep1", 1099, 1120, ["1.0"]).outcome()[0] == "fail"
    assert built.fault(faults.Vacate(), "ep1", 1109, 1120, ["1.0"]).outcome() == PASS


def test_a_run_that_outlived_a_fault_by_far_was_not_lost_to_it(built):
    built.job(("ep1", 1000, 2000, "evicted"), LAST).fault(faults.Partition(), "ep1", 1090, 1150)
    assert built.outcome() == ("fail", {"unexplained_rerun"})


def test_an_outage_shorter_than_the_lease_is_no_licence(built):
    built.job(*LOST).fault(faults.Partition(), "ep1", 1098, 1102)
    assert built.outcome() == ("pass", {"rerun_after_trouble"})
    assert built.outcome(promises=(Promise.ONLY_VICTIMS_RERUN,)) == ("fail", {"rerun"})


@pytest.mark.parametrize("how", ["retried", "held by its own policy"])
def test_a_job_may_do_what_it_asked_for(built, how):
    built.job(("ep1", 1000, 1100, how), LAST)
    assert built.outcome(promises=(Promise.NO_RERUN,)) == ("pass", {"retried"})


@pytest.mark.parametrize(("status", "verdict"), [(3, "pass"), (0, "fail"), (1, "fail")])
def test_success_is_the_status_that_the_job_names(built, status, verdict):
    assert built.job(LAST, status=status, JobSuccessExitCode=3).outcome()[0] == verdict


@pytest.mark.parametrize(
    ("node", "at", "slot", "verdict"),
    [
        ("ep1", 1099, "slot1", "pass"),
        ("ep3", 1099, "slot1", "fail"),
        ("ep1", 900, "slot1", "fail"),
        ("ep1", 1099, "slot2", "fail"),
    ],
)
def test_a_policy_explains_only_the_run_that_its_log_names(built, node, at, slot, verdict):
    built.job(("ep1", 1000, 1100, "evicted"), LAST).say(
        node, "StartLog", at, f"{slot}: State change: PREEMPT is TRUE"
    )
    assert built.outcome()[0] == verdict
    assert built.outcome(promises=(Promise.NO_RERUN,))[0] == "fail"


def test_a_hold_needs_a_cause(tmp_path):
    assert Built(tmp_path).job(("ep1", 1000, 1100, "held by the site"), LAST).outcome() == (
        "pass",
        {"preempted"},
    )
    held = Built(tmp_path).job(("ep1", 1000, 1100, "held"), LAST)
    assert held.outcome() == ("fail", {"was_held", "unexplained_rerun"})
    assert held.fault(faults.Hold(), "ep1", 1099, 1110, ["1.0"]).outcome() == PASS


@pytest.mark.parametrize(("node", "verdict"), [("ep2", "pass"), ("ep1", "fail")])
def test_a_full_disk_excuses_failures_on_its_own_node(built, node, verdict):
    assert (
        built.job(LAST, status=1).fault(faults.FillDisk("EXECUTE"), node, 2990, 3020).outcome()[0] == verdict
    )


@pytest.mark.parametrize(
    ("node", "start", "verdict"), [("ep1", 1090, "pass"), ("cm", 1090, "fail"), ("ep1", 700, "fail")]
)
def test_only_the_copy_that_was_cut_off_may_live_on(built, node, start, verdict):
    built.job(("ep1", 1000, 1100, "cut off"), ("ep2", 1110, 1200), lingers=60).fault(
        faults.Vacate(), "ep1", 1099, 1101, ["1.0"]
    )
    assert built.fault(faults.Partition(), node, start, start + 70, ["1.0"]).outcome()[0] == verdict


def restarted(built, at=1100):
    built.lines["ep3", "StartLog"] += w.banner("startd", 11, at=at)
    return built


def test_a_daemon_start_needs_a_cause(built):
    assert restarted(built.job(LAST)).outcome() == ("fail", {"unexplained_start"})
    assert built.outcome(shared=True)[0] == "inconclusive"
    assert built.fault(faults.RestartDaemon("shared_port"), "ep3", 1090, 1110).outcome()[0] == "fail"
    assert built.fault(faults.RestartDaemon("startd"), "ep3", 1090, 1110).outcome() == PASS
    assert restarted(built, at=1130).outcome() == ("fail", {"unexplained_start"})


@pytest.mark.parametrize(("limit", "outcome"), [(1909, ("fail", {"slow_recovery"})), (1910, PASS)])
def test_recovery_lasts_until_the_victims_run_again(built, limit, outcome):
    built.job(*LOST).job(("ep3", 1000, 4000)).fault(*KILL)
    assert recovery_seconds(built.evidence()) == 1910
    assert built.outcome(recovers_within=limit) == outcome


FAULTS = [
    *(faults.KillNode(), faults.StopNode(), faults.RestartNode(), faults.PauseNode(), faults.Partition()),
    *(
        faults.PacketLoss(),
        faults.Drain(),
        faults.Vacate(),
        faults.Hold(),
        faults.Remove(),
        faults.CrashJob(),
    ),
    *(faults.FillDisk(disk) for disk in ("EXECUTE", "SPOOL", "LOG", "EVENT_LOG")),
    *(faults.KillDaemon(name) for name in ("master", "startd", "starter", "shadow", "schedd", "collector")),
    *(faults.FreezeDaemon("startd"), faults.RestartDaemon("master"), faults.KeepDown("schedd")),
]
BROKEN = {
    "rerun": lambda built: built.job(("ep1", 1000, 1100, "evicted"), ("ep1", 1110, 1200)),
    "silent rerun": lambda built: built.job(("ep1", 1000, 1100, "silence"), ("ep1", 1110, 1200)),
    "failure": lambda built: built.job(("ep1", 1000, 1100), status=1),
    "hold": lambda built: built.job(("ep1", 1000, 1100, "held"), ("ep1", 1110, 1200)),
    "overlap": lambda built: built.job(("ep1", 1000, 1100, "retried"), ("ep1", 1110, 1200), lingers=60),
    "restart": lambda built: built.job(LAST).say(
        "ep1", "StartLog", 1100, "** condor_startd (CONDOR_STARTD) STARTING UP"
    ),
    "death": lambda built: built.job(LAST).say("ep1", "MasterLog", 1100, w.TROUBLE["daemon_exit"]),
}
ANOTHER_TIME = st.tuples(st.sampled_from(list(ROLES)), st.integers(10, 600) | st.integers(1300, 2500))
ANOTHER_NODE = st.tuples(st.sampled_from(["ep2", "ep3"]), st.integers(10, 2500))


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(sorted(BROKEN)),
    st.lists(
        st.tuples(st.sampled_from(FAULTS), ANOTHER_TIME | ANOTHER_NODE, st.integers(1, 200)), max_size=4
    ),
)
def test_a_fault_at_another_time_or_on_another_node_never_turns_a_fail_into_a_pass(
    tmp_path_factory, broken, steps
):
    built = BROKEN[broken](Built(tmp_path_factory.mktemp("case")))
    for fault, (node, start), seconds in steps:
        built.fault(fault, node, start, start + seconds, ["1.0"])
    assert built.outcome()[0] == "fail"
