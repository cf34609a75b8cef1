"""What `audit` makes of its looks at a pool."""

from dataclasses import replace

import pytest

from chaos.checks.audit import AUDIT_FORMAT, Audit, Look, judge_audit
from chaos.model.case import NodeRecord, Role
from chaos.model.findings import verdict_of
from chaos.model.snapshot import Belonging, NodeState, Process, Scratch, Snapshot

NODES = (
    NodeRecord("ap", (Role.SUBMIT,), "linux", "ap.test"),
    NodeRecord("ep", (Role.EXECUTE,), "linux", "ep.test", run_accounts="slot[0-9_]+"),
)
MASTER = Process(2, 1, "t", "condor", "condor_master")
STARTER = Process(10, 2, "t", "condor", "condor_starter", job="7.0", tag="")
ORPHANED = replace(STARTER, ppid=1, job=None, tag=None)
JOB = Process(11, 10, "t", "slot1_1", "sleep", job="7.0", tag="")
STRAY = Process(12, 1, "t", "slot1_1", "child")
FREE = {"Name": "slot1@ep.test", "Machine": "ep.test", "State": "Unclaimed", "Activity": "Idle"}
BUSY = FREE | {"State": "Claimed", "Activity": "Busy", "JobId": "7.0", "ClientMachine": "ap.test"}
QUEUED = ({"ClusterId": 7, "ProcId": 0},)
SANDBOX = Scratch("/execute/dir_10", "7.0", "")
FILE = Belonging("file", "/tmp/kept", "slot1_1")


def look(*processes, slot=FREE, queue=(), scratch=(), belongings=(), sandboxes=None):
    states = {"ap": NodeState((MASTER,), (), ()), "ep": NodeState((MASTER, *processes), scratch, belongings)}
    return Look(Snapshot(1000, queue, slot and (slot,), states), {"ep": sandboxes or {}})


def judged(*looks):
    return judge_audit(Audit(AUDIT_FORMAT, NODES, looks, 300))


@pytest.mark.parametrize(
    "seen",
    [
        look(),
        look(STARTER, JOB, STRAY, slot=BUSY, queue=QUEUED, scratch=(SANDBOX,), belongings=(FILE,)),
        look(STARTER, replace(JOB, stopped=True), slot=BUSY | {"Activity": "Suspended"}, queue=QUEUED),
        look(STARTER, JOB, replace(STRAY, ppid=11, stopped=True), slot=BUSY, queue=QUEUED),
        look(STARTER, JOB, slot=BUSY | {"ClientMachine": "another-ap.test"}, scratch=(SANDBOX,)),
        look(replace(STRAY, user="nobody"), replace(STRAY, pid=13, user="alice", stopped=True)),
        look(slot=FREE | {"State": "Claimed", "EnteredCurrentActivity": 900}),
        look(scratch=(Scratch("/execute/lost+found"),)),
    ],
)
def test_a_pool_at_work_passes(seen):
    assert judged(seen) == []


@pytest.mark.parametrize(
    ("seen", "codes"),
    [
        (look(STRAY), {"process_left"}),
        (look(replace(STRAY, user="alice"), sandboxes={12: "/execute/dir_10"}), {"process_left"}),
        (look(STARTER, replace(JOB, stopped=True)), {"stopped_process_left", "daemon_outlived_job"}),
        (look(STARTER, replace(JOB, stopped=True), slot=BUSY, queue=QUEUED), {"stopped_process_left"}),
        (look(Process(3, 2, "t", "condor", "condor_startd", stopped=True)), {"daemon_stopped"}),
        (look(ORPHANED, replace(JOB, stopped=True)), {"stopped_process_left", "daemon_outlived_job"}),
        (look(ORPHANED, replace(JOB, job=None, tag=None)), {"daemon_outlived_job"}),
        (look(scratch=(SANDBOX,)), {"scratch_left"}),
        (look(slot=BUSY), {"claim_held"}),
        (look(slot=FREE | {"State": "Claimed", "EnteredCurrentActivity": 1}), {"claim_held"}),
        (look(belongings=(FILE,)), {"belongings_left"}),
    ],
)
def test_a_leak_fails_only_if_it_lasts(seen, codes):
    assert {found.code for found in judged(seen, seen)} == codes and verdict_of(judged(seen)) == "fail"
    assert judged(seen, look()) == []


@pytest.mark.parametrize(
    "seen", [look(queue=None), look(slot=None), look(scratch=None), look(belongings=None)]
)
def test_a_failed_probe_is_no_pass(seen):
    assert verdict_of(judged(seen)) == "inconclusive"


@pytest.mark.parametrize("blind", [{"queue": None}, {"slot": None}])
def test_a_failed_probe_blames_no_running_job(blind):
    seen = look(STARTER, JOB, **{"slot": BUSY, "queue": QUEUED, "scratch": (SANDBOX,)} | blind)
    assert verdict_of(judged(seen)) == "inconclusive"
