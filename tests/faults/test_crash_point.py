"""CrashAt: what it refuses, and each of its actions on a real pool."""

import json
import signal
import subprocess
from random import Random

import pytest

from chaos import faults
from chaos.model.case import Role
from chaos.model.errors import InputError
from chaos.model.points import CALLS, Kind, Point, Wanted
from chaos.pool.forming import holds_within
from tests.command import COMMAND, ROOT, chaos
from tests.providers.docker.engine import records, still_in_docker

STACK = """condor_fdatasync Transaction::Commit ClassAdLog::CommitTransaction CommitTransactionOrDieTrying
    Scheduler::add_shadow_rec Scheduler::spawnShadow Scheduler::StartJobHandler TimerManager::Timeout
    DaemonCore::Driver dc_main _start"""
COMMIT = "of job_queue.log in Transaction::Commit from do_Q_request"


def live(test):
    return pytest.mark.pool(pytest.mark.matrix(test))


def test_a_point_is_named_by_what_its_call_is_for():
    point = Point(
        "7681-57e784e0", "schedd", "fsync", "/spool/job_queue.log", tuple(STACK.split()), Role.SUBMIT
    )
    assert point.kind is Kind.DURABLE
    assert point.name == (
        "fsync of job_queue.log in Transaction::Commit from Scheduler::add_shadow_rec "
        "under Scheduler::StartJobHandler"
    )


def test_every_point_can_be_written_into_an_experiment():
    dice = Random(0)
    for _ in range(500):
        file = "".join(dice.choices("ab.1/ *[é\n\"'", k=dice.choice((0, 3, 12, 400))))
        stack = dice.sample([*STACK.split(), "operator<<", "{lambda", "A::~A", "f" * 300], dice.randint(0, 6))
        call = dice.choice(CALLS)
        subject = {"send": "execute", "fork": "", "kill": ""}.get(call, file)
        wanted = Wanted.parse(str(Point("00ff-0000000a", "shadow", call, subject, tuple(stack), Role.SUBMIT)))
        assert (wanted.build, wanted.id, wanted.call) == (255, 10, call)
        assert [name for name in stack if name in wanted.functions] == list(wanted.functions)
        assert (wanted.peer, wanted.innermost) == (
            "execute" if call == "send" else None,
            bool(wanted.functions),
        )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"daemon": "shedd"}, "schedd"),
        ({"point": ""}, "sweep --dry-run"),
        ({"point": 7}, "sweep --dry-run"),
        ({"point": "7681-57e7"}, "sweep --dry-run"),
        ({"point": "fsnyc of job_queue.log"}, "fsync"),
        ({"point": "send to exceute"}, "execute"),
        ({"point": "fsync to execute"}, "only a send"),
        ({"action": "ENOSPACE"}, "ENOSPC"),
        ({"action": "EIO", "after": True}, "after=True"),
        ({"action": "short_write"}, "write or send"),
        ({"nth": 0}, "nth"),
    ],
)
def test_a_wrong_value_is_refused(arguments, said):
    with pytest.raises(InputError, match=said):
        faults.CrashAt(**{"daemon": "schedd", "point": "fsync"} | arguments)


def story(ran):
    (case,) = ran.result["cases"]
    folder = ran.folder / case["evidence"]
    lines = [json.loads(line)["message"] for line in (folder / "history.jsonl").read_text().splitlines()]
    return json.loads((folder / "case.json").read_text())["faults"], "\n".join(lines)


def source(steps, workload="workloads.Vanilla(2)"):
    return f"experiment = Experiment([{workload}], [{steps}])"


@live
@pytest.mark.parametrize(
    ("workload", "call", "said"),
    [
        ("workloads.Vanilla(2)", "flush", "it is submitted again"),
        ("workloads.Dag.chain(2)", "flush", "it is submitted again"),
        ("workloads.Dag.chain(2)", "fsync", "had taken it all the same"),
    ],
)
def test_a_submission_that_was_cut_off_is_whole_or_absent(run_source, workload, call, said):
    ran = run_source(source(f'faults.CrashAt("schedd", "{call} {COMMIT}")', workload))
    assert ran.status == 0, ran.output
    assert said in story(ran)[1]


@live
def test_a_killed_starter_excuses_its_own_job_alone(run_source):
    ran = run_source(
        source('faults.CrashAt("starter", "fork in DaemonCore::Create_Process", after=True, nth=2)')
    )
    (fault,), _ = story(ran)
    assert ran.status == 0, ran.output
    assert [one["job"] for one in fault["excuses"] if one["effect"] == "rerun"] == fault["victims"] != []


@live
def test_a_killed_dagman_is_accounted_for(run_source):
    ran = run_source(
        source('faults.CrashAt("dagman", "send in RemoteCommitTransaction", nth=2)', "workloads.Dag.chain(2)")
    )
    assert ran.status == 0, ran.output
    assert "dagman pid" in story(ran)[0][0]["effect"]


@live
@pytest.mark.parametrize(
    ("point", "said"),
    [
        ("rename of no_such_file", "never reached"),
        ("0000-00000000", "another build"),
    ],
)
def test_a_point_that_is_never_reached_is_inconclusive(run_source, point, said):
    ran = run_source(source(f'faults.CrashAt("schedd", "{point}"), faults.Vacate()'))
    crash, vacate = story(ran)[0]
    assert (ran.status, vacate["confirmed"], crash["excuses"]) == (3, True, [])
    assert said in crash["effect"]


@live
@pytest.mark.parametrize(
    "step",
    [
        f'faults.CrashAt("schedd", "0000-00000000 flush {COMMIT}", action="ENOSPC")',
        'faults.CrashAt("shadow", "write of job*.out", action="short_write")',
        'faults.CrashAt("starter", "write of input.data", action="EIO")',
        f'faults.CrashAt("schedd", "fsync {COMMIT}", action="power_cut")',
        f'faults.CrashAt("schedd", "fsync {COMMIT}", action="pause", until=when.after(5))',
    ],
)
def test_each_action_lands(run_source, step):
    ran = run_source(source(step))
    assert ran.status == 0, ran.output


@live
def test_other_steps_run_during_a_pause(run_source):
    pause = 'faults.CrashAt("shadow", "write of events.log from UniShadow::logExecuteEvent", action="pause"'
    steps = f'{pause}, until=when.step_undone(2)), faults.KillDaemon("negotiator", when=when.step_landed(1))'
    ran = run_source(source(steps))
    paused, killed = story(ran)[0]
    assert ran.status == 0, ran.output
    assert paused["start"] < killed["start"] < killed["end"] <= paused["lifted"]


@live
@pytest.mark.xdist_group("heal")
def test_heal_leaves_nothing_of_a_pause(tmp_path):
    step = 'faults.CrashAt("shadow", "write", action="pause", until=when.after(3600))'
    (tmp_path / "lasting.py").write_text(
        f"from chaos import Experiment, faults, when, workloads\n{source(step)}"
    )
    folder = tmp_path / "run"

    def in_effect():
        return any(fault["confirmed"] for record in records(folder) for fault in record["faults"])

    command = [*COMMAND, "run", tmp_path / "lasting.py", "--out", folder]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as harness:
        try:
            assert holds_within(600, lambda: in_effect() or harness.poll() is not None, step=0.2)
        finally:
            harness.kill()
    assert harness.returncode == -signal.SIGKILL
    assert still_in_docker(folder)
    assert chaos("heal").returncode == 0
    assert not still_in_docker(folder)
