"""Passing evidence of pools with several managers or access points, damaged in one way, no longer passes."""

import shutil

import pytest

from chaos.checks.judge import judge
from chaos.checks.rules.run_logs import RunLogs
from chaos.model.evidence import Evidence
from chaos.model.excuses import Effect
from chaos.model.findings import verdict_of
from tests.checks.logged import unpack
from tests.checks.mutation.copies import Copy
from tests.checks.mutation.damage import DAMAGE as ANY_POOL

CRASH = "Caught signal 11: si_code=1, si_pid=0, si_uid=0, si_addr=0x0"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    unpack("topologies.tar.xz", folder)
    return folder


def later_turns(copy, node, *spans):
    """Makes the case longer. Each span is a standing and its seconds; the other nodes stay as they were."""
    time = copy.case["ended"]
    for standing, seconds in spans:
        turn = {"node": node, "standing": standing, "first": time, "last": time + seconds, "pid": 9999}
        copy.case["turns"].append(turn | {"factor": 4321 if standing == "active" else None})
        time += seconds
    copy.case["ended"] = time
    for other in {turn["node"] for turn in copy.case["turns"]} - {node}:
        last_turn(copy, other)["last"] = time


def last_turn(copy, node, standing=None):
    turns = (one for one in copy.case["turns"] if one["node"] == node and standing in (None, one["standing"]))
    return max(turns, key=lambda one: one["first"])


def holder(copy, active=True):
    nodes = sorted({turn["node"] for turn in copy.case["turns"]})
    return next(node for node in nodes if (last_turn(copy, node)["standing"] == "active") == active)


def end_process(copy, name, node):
    copy.state(node)["processes"].remove(copy.process(name, node))


def no_takeover_ticket(copy, node):
    copy.fault["excuses"] = [one for one in copy.fault["excuses"] if one["node"] != node]


def only_stood_by(copy):
    """The fault hits a node that didn't have the schedd."""
    copy.fault["victims"] = []
    for turn in (one for one in copy.case["turns"] if one["node"] == "ap"):
        turn["standing"] = "absent"


def rerun_under_the_first_schedd(copy):
    job = next(job for job in copy.jobs if job.id.schedd == "ap")
    copy.node = min(job.runs[-1].nodes)
    at = copy.fault["start"] + 5
    copy.before_end(copy.event(4, "Job was evicted.", at, job), copy.execute(at + 1, job), job=job)


def without_history_of(copy, schedd):
    copy.history[:] = [ad for ad in copy.history if ad["Schedd"] != schedd]


def log_of(copy, node, name):
    return copy.folder / "nodes" / node / "log" / name


SHARED = {
    "both_active": (lambda c: later_turns(c, holder(c, False), ("active", 60), ("absent", 5)), "two_active"),
    "none_active": (lambda c: later_turns(c, holder(c), ("absent", 80), ("active", 5)), "none_active"),
    "unseen_without_a_fault": (lambda c: later_turns(c, holder(c, False), ("unseen", 60)), "duty_unseen"),
    "never_watched": (lambda c: c.case["turns"].clear(), "duty_unseen"),
    "watch_ends_early": (lambda c: c.case.update(ended=c.case["ended"] + 60), "duty_unseen"),
}
DAMAGE = {(case, kind): SHARED[kind] for case in ("managers", "spare") for kind in SHARED} | {
    ("managers", "two_at_the_end"): (
        lambda c: [c.add_process("condor_negotiator", node=node) for node in ("cm", "cm2")],
        "two_active",
    ),
    ("managers", "none_at_the_end"): (
        lambda c: end_process(c, "condor_negotiator", holder(c)),
        "none_active",
    ),
    ("managers", "priority_gone"): (
        lambda c: last_turn(c, "cm2", "active").update(factor=0),
        "priority_lost",
    ),
    ("managers", "priority_reset"): (
        lambda c: last_turn(c, "cm2", "active").update(factor=1000),
        "priority_lost",
    ),
    ("managers", "priority_never_marked"): (lambda c: c.case.update(marked=None), "duty_unseen"),
    ("managers", "priority_never_read"): (
        lambda c: (later_turns(c, holder(c), ("active", 90)), c.case["turns"][-1].update(factor=None)),
        "duty_unseen",
    ),
    ("managers", "priority_of_a_young_negotiator_never_read"): (
        lambda c: (later_turns(c, holder(c), ("active", 5)), c.case["turns"][-1].update(factor=None)),
        "duty_unseen",
    ),
    ("managers", "takeover_without_a_cause"): (lambda c: no_takeover_ticket(c, "cm2"), "unexplained_start"),
    ("managers", "had_is_down"): (lambda c: end_process(c, "condor_had", "cm2"), "daemon_down"),
    ("managers", "had_crashed"): (lambda c: c.say("cm2", "HADLog", CRASH), "crash"),
    ("managers", "no_log_of_had"): (lambda c: log_of(c, "cm2", "HADLog").unlink(), "no_daemon_log"),
    ("spare", "two_at_the_end"): (lambda c: c.add_process("condor_schedd", node="ap"), "two_active"),
    ("spare", "none_at_the_end"): (lambda c: end_process(c, "condor_schedd", "ap-spare"), "none_active"),
    ("spare", "takeover_without_a_cause"): (lambda c: no_takeover_ticket(c, "ap-spare"), "unexplained_start"),
    ("spare", "new_schedd_crashed"): (lambda c: c.say("ap-spare", "SchedLog", CRASH), "crash"),
    ("spare", "no_log_of_the_new_schedd"): (
        lambda c: log_of(c, "ap-spare", "SchedLog").unlink(),
        "log_silent",
    ),
    ("access_points", "second_history_empty"): (lambda c: without_history_of(c, "ap2"), "probe_failed"),
    ("access_points", "second_schedd_down"): (
        lambda c: end_process(c, "condor_schedd", "ap2"),
        "daemon_down",
    ),
    ("access_points", "second_schedd_crashed"): (lambda c: c.say("ap2", "SchedLog", CRASH), "crash"),
    ("access_points", "second_shadows_silent"): (
        lambda c: log_of(c, "ap2", "ShadowLog").unlink(),
        "log_silent",
    ),
    ("access_points", "rerun_under_the_other_schedd"): (rerun_under_the_first_schedd, "rerun"),
}
LEGAL = {
    "short_overlap": lambda c: later_turns(c, holder(c, False), ("active", 20), ("absent", 5)),
    "short_vacancy": lambda c: later_turns(c, holder(c), ("absent", 40), ("active", 5)),
}
OF_ONE_JOB = (
    "no_terminate_event",
    "event_log_deleted",
    "history_lacks_one_job",
    "history_counts_one_more_start",
)


def judged(recorded, folder, case, damage):
    copy = Copy(shutil.copytree(recorded / case, folder / case))
    damage(copy)
    return judge(copy.saved())


@pytest.mark.parametrize("case", ["managers", "spare", "access_points"])
def test_the_recorded_cases_pass(recorded, case):
    assert verdict_of(judge(Evidence.load(recorded / case))) == "pass"


@pytest.mark.parametrize(("case", "kind"), DAMAGE)
def test_damage_never_passes(recorded, tmp_path, case, kind):
    damage, code = DAMAGE[case, kind]
    findings = judged(recorded, tmp_path, case, damage)
    assert verdict_of(findings) != "pass"
    assert code in {finding.code for finding in findings}


@pytest.mark.parametrize("kind", OF_ONE_JOB)
def test_damage_to_a_job_of_the_second_schedd_never_passes(recorded, tmp_path, kind):
    def damage(copy):
        assert copy.job.id.schedd == "ap2"
        ANY_POOL[kind](copy)

    assert verdict_of(judged(recorded, tmp_path, "access_points", damage)) != "pass"


@pytest.mark.parametrize("case", ["managers", "spare"])
@pytest.mark.parametrize("reason", LEGAL)
def test_a_handover_still_passes(recorded, tmp_path, case, reason):
    assert verdict_of(judged(recorded, tmp_path, case, LEGAL[reason])) == "pass"


def test_a_fault_on_a_standby_reaches_no_job(recorded, tmp_path):
    def schedds(damage, folder):
        copy = Copy(shutil.copytree(recorded / "spare", tmp_path / folder))
        damage(copy)
        return {ticket.schedd for ticket in RunLogs(copy.saved()).tickets.of(Effect.DISCONNECT)}

    assert schedds(lambda copy: None, "active") == {"ap"}
    assert schedds(only_stood_by, "standby") == {None}


def test_two_schedds_are_named_only_after_an_expired_lock(recorded, tmp_path):
    def names(damage, folder):
        findings = judged(recorded, tmp_path / folder, "two_schedds", damage)
        return {finding.known_bug for finding in findings if finding.severity == "error"}

    def erase(copy):
        copy.edit("nodes/ap-spare/log/MasterLog", lambda text: text.replace("Expired lock", "Lock"))

    assert names(lambda copy: None, "whole") == {"known_bugs/two_schedds"}
    assert names(erase, "erased") == {None}


@pytest.mark.parametrize(
    ("killed", "seconds", "doubled"),
    [("master", 100, False), ("master", 200, True), ("collector", 100, True)],
)
def test_a_negotiator_may_outlive_its_master_until_it_looks_for_it(
    recorded, tmp_path, killed, seconds, doubled
):
    def damage(copy):
        start, node = copy.case["ended"], holder(copy)
        ticket = {"effect": "signal", "node": node, "daemon": killed}
        kill = {"step": 2, "node": node, "start": start, "end": start + seconds, "excuses": [ticket]}
        copy.case["faults"].append(copy.fault | kill | dict.fromkeys(("landed", "lifted", "recovered")))
        later_turns(copy, holder(copy, False), ("active", seconds), ("absent", 5))

    assert ("two_active" in {one.code for one in judged(recorded, tmp_path, "managers", damage)}) == doubled
