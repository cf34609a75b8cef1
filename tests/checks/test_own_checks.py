"""A site's own checks, probes and promises."""

import json
import sys
import textwrap
from dataclasses import replace

import pytest

from chaos import Account, Case, Experiment, Probe, faults, nodes, promises, workloads
from chaos.checks.judge import judge
from chaos.model.errors import InputError
from chaos.model.findings import verdict_of
from chaos.scenario.experiment import as_data
from chaos.workflows.explore.recorded import from_data
from chaos.workflows.explore.source import experiment_file
from tests.checks.built import Built
from tests.command import chaos

NO_CORE_FILES = """
    from chaos import Experiment, faults, nodes, workloads

    def no_core_files(evidence):
        for node, listing in evidence.probed("cores").items():
            for path in listing.split():
                yield f"{node} has the core file {path}."

    experiment = Experiment(
        workloads=[workloads.Vanilla(1)],
        steps=[faults.Reconfigure("startd")],
        probes={"cores": "find /var/log/condor -name 'core*'"},
        checks=[no_core_files],
    )
"""
# The kernel decides where a real one goes, and its settings aren't ours to change.
DUMPS_CORE = """
    [config]
    execute = '''
    STARTD_CRON_JOBLIST = dump
    STARTD_CRON_dump_EXECUTABLE = /usr/bin/touch
    STARTD_CRON_dump_ARGS = /var/log/condor/core.STARTD
    STARTD_CRON_dump_MODE = OneShot
    STARTD_CRON_dump_RECONFIG_RERUN = true
    '''
"""


@pytest.fixture
def evidence(tmp_path):
    return Built(tmp_path).job(("ep1", 10, 20)).evidence(checks=("mine",))


def outcome(evidence, body):
    def mine(evidence):
        return body(evidence)

    findings = judge(evidence, [mine])
    return verdict_of(findings), [found.signature for found in findings]


def failing_assertion(_):
    raise AssertionError("too many")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda _: None, ("pass", [])),
        (lambda _: True, ("pass", [])),
        (lambda e: [f"{job.name} ran twice" for job in Account.of(e).jobs if job.runs[1:]], ("pass", [])),
        (lambda e: [f"{job.name} ran on ep1" for job in Account.of(e).jobs], ("fail", ["promises/mine"])),
        (lambda _: "wrong", ("fail", ["promises/mine"])),
        (lambda _: False, ("fail", ["promises/mine"])),
        (failing_assertion, ("fail", ["promises/mine"])),
        (lambda _: 1 / 0, ("inconclusive", ["evidence/check_crashed"])),
        (lambda _: [3], ("inconclusive", ["evidence/check_crashed"])),
        (lambda _: sys.exit(0), ("inconclusive", ["evidence/check_crashed"])),
        (lambda e: e.probed("misspelt") and None, ("inconclusive", ["promises/probe_failed"])),
    ],
)
def test_what_a_check_gives_decides(evidence, body, expected):
    assert outcome(evidence, body) == expected


def test_a_probe_that_failed_on_one_node_is_no_empty_answer(evidence):
    after = replace(evidence.after, probes={"cores": {"ep1": "", "ep2": None}})
    assert outcome(replace(evidence, after=after), lambda e: e.probed("cores") and None)[0] == "inconclusive"


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: Experiment([workloads.Vanilla()], checks=[lambda evidence: None]), "with def"),
        (lambda: Experiment([workloads.Vanilla()], checks=len), "list of functions"),
        (lambda: Experiment([workloads.Vanilla()], checks=[len, len]), "two checks"),
        (lambda: Experiment([workloads.Vanilla()], checks=["nowhere"]), "no installed package"),
        (lambda: Experiment([workloads.Vanilla()], probes=["ls"]), "probes should"),
        (lambda: Experiment([workloads.Vanilla()], promises=[promises.recovers_within]), "promises should"),
        (lambda: Probe(""), "a command"),
        (lambda: Probe("ls", on=nodes.execute(busy=True)), "on="),
        (lambda: promises.recovers_within("60"), "recovers_within"),
        (lambda: promises.leaves_nothing_in("scratch"), "whole path"),
    ],
)
def test_a_bad_value_is_refused(make, said):
    with pytest.raises(InputError, match=said):
        make()


def test_promises_and_probes_survive_the_stored_plan_and_the_written_file():
    case = Case(
        [workloads.Vanilla()],
        promises=[promises.NO_RERUN, promises.recovers_within(60), promises.leaves_nothing_in("/scratch/")],
        probes={"load": Probe(("cat", "/proc/loadavg"), on=nodes.execute())},
    )
    assert from_data(json.loads(json.dumps(as_data(case)))) == case
    exec(experiment_file(case, "A case."), written := {})
    assert written["experiment"].cases["trigger"] == case


def test_a_stored_plan_holds_no_code():
    with pytest.raises(InputError, match="the check failing_assertion, which its experiment file defines"):
        from_data(as_data(Case([workloads.Vanilla()], checks=[failing_assertion])))


def test_faults_and_checks_come_from_installed_packages(tmp_path, monkeypatch, evidence):
    (tmp_path / "site_extras.py").write_text(
        "from chaos import faults\nclass Unplug(faults.KillNode): ...\ndef always(evidence): return 'wrong'\n"
    )
    (about := tmp_path / "site_extras-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: site-extras\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(
        "[htcondor_chaos.faults]\nUnplug = site_extras:Unplug\n"
        "[htcondor_chaos.checks]\nmine = site_extras:always\n"
    )
    assert [found.code for found in judge(evidence)] == ["check_missing"]
    monkeypatch.syspath_prepend(tmp_path)
    assert [found.signature for found in judge(evidence)] == ["promises/mine"]
    again = from_data(as_data(Case([workloads.Vanilla()], [faults.Unplug()], checks=["mine"])))
    assert (type(again.steps[0]).__module__, again.checks[0].__name__) == ("site_extras", "mine")


@pytest.mark.pool
def test_a_check_for_core_files_fails_at_night_until_it_is_accepted(tmp_path, pool_file):
    (experiment := tmp_path / "cores.py").write_text(textwrap.dedent(NO_CORE_FILES))
    night = chaos(
        "nightly", experiment, "--pool", pool_file(DUMPS_CORE), "--runs", tmp_path / "nights", "--jobs", 1
    )
    assert (night.returncode, "has the core file /var/log/condor/core.STARTD" in night.stdout) == (1, True), (
        night.stdout
    )
    stored = next((tmp_path / "nights").glob("*/2*"))
    assert chaos("check", stored).returncode == 3
    assert chaos("check", stored, "--checks", experiment).returncode == 1


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize(("limit", "status"), [(1, 1), (3600, 0)])
def test_the_recovery_from_a_killed_node_is_timed(run_source, limit, status):
    ran = run_source(f"""
    from chaos import promises
    kill = faults.KillNode(until=when.victims_rerun())
    held = [promises.recovers_within({limit}), promises.leaves_nothing_in("/tmp")]
    experiment = Experiment([workloads.Vanilla(2)], [kill], promises=held)
    """)
    assert (ran.status, ran.findings("error")) == (status, {"promises/slow_recovery"} if status else set()), (
        ran.output
    )
    assert 20 < ran.result["cases"][0]["recovery_seconds"] < 3600


@pytest.mark.pool
@pytest.mark.matrix
def test_a_file_in_a_watched_folder_fails(run_source, tmp_path):
    (tmp_path / "job.sub").write_text(
        "executable = /bin/mkdir\ntransfer_executable = false\narguments = /var/tmp/left\n"
        "should_transfer_files = YES\nqueue\n"
    )
    ran = run_source(f"""
    from chaos import promises
    job = workloads.SubmitFile({str(tmp_path / "job.sub")!r})
    experiment = Experiment([job], promises=[promises.leaves_nothing_in("/var/tmp")])
    """)
    assert (ran.status, ran.findings("error")) == (1, {"promises/left_in_folder"}), ran.output
