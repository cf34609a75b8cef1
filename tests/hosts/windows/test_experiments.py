"""Experiments through the real command, on a stand-in with real Linux daemons behind it.

How a profile comes and goes is the stand-in's model of the Windows starter, so a profile that is found here
says nothing about HTCondor. It shows that the harness would find one.
"""

import subprocess
import sys
import tarfile

import pytest

from tests.command import ROOT
from tests.hosts.windows.nodes import ALLOW, member
from tests.providers.existing.farm import case_record, until

pytestmark = [pytest.mark.pool, pytest.mark.matrix, pytest.mark.xdist_group("windows_member")]
TIMEOUT = ("--timeout", "900")


@pytest.fixture(scope="module")
def _standing(docker_engine, tmp_path_factory):
    with member(tmp_path_factory.mktemp("windows")) as made:
        yield made


@pytest.fixture
def node(_standing):
    """Each test has to leave it as it was."""
    _, node = _standing
    before = node.traces()
    yield node
    until(lambda: "condor_starter" not in node.traces())  # the closing canary's
    assert node.traces() == before


@pytest.fixture
def site(_standing):
    return _standing[0]


@pytest.fixture
def pool_file(site, node):
    return site.pool_file("winrm", hosts=["ap", node.windows.entry()], allow=ALLOW)


def landed(ran):
    """The faults of a run's only case, all of which must have been seen to take effect."""
    (case,) = ran.result["cases"]
    assert all(fault["confirmed"] for fault in case["faults"]), ran.output
    assert not any(finding["inconclusive"] for finding in case["findings"]), ran.output
    return [fault["kind"] for fault in case["faults"]]


@pytest.mark.parametrize(
    ("case", "faults"),
    [
        ("windows/killed_starter_profile[control]", ["vacate"]),
        ("windows/suspend_lost_family[control]", ["suspend", "remove"]),
        ("windows/reboot_execute[control]", ["reboot"]),
        ("windows/reboot_execute[service]", ["restart_service"]),
    ],
)
def test_a_case_that_leaks_nothing_passes(site, pool_file, tmp_path, case, faults):
    ran = site.run(tmp_path, pool_file, case, *TIMEOUT)
    assert (ran.status, ran.verdicts, landed(ran)) == (0, {case: "pass"}, faults), ran.output


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("windows/killed_starter_profile[trigger]", "kill_daemon"),
        ("windows/reboot_execute[trigger]", "reboot"),
    ],
)
def test_a_profile_that_outlives_its_starter_fails(site, pool_file, tmp_path, case, fault):
    ran = site.run(tmp_path, pool_file, case, *TIMEOUT)
    assert (ran.status, landed(ran)) == (1, [fault]), ran.output
    # Which of them depends on the slot that the job gets next.
    assert ran.findings("error") <= {"profiles/profile_inherited", "profiles/profile_abandoned"}, ran.output


def test_a_held_profile_fails_and_audit_finds_it_too(site, pool_file, tmp_path):
    try:
        ran = site.run(tmp_path, pool_file, "windows/abandoned_profile[trigger]", "--keep", *TIMEOUT)
        status, findings = site.audit(pool_file, "--wait", "3")
    finally:
        down = site.chaos("down", "--pool", pool_file)
    assert (ran.status, landed(ran)) == (1, ["hold_profile"]), ran.output
    assert ran.findings("error") == {"profiles/profile_abandoned"}, ran.output
    assert (status, [f["code"] for f in findings if f["severity"] == "error"]) == (1, ["profile_abandoned"])
    assert down.returncode == 0, down.stdout + down.stderr


def test_a_family_that_the_procd_lost_fails(site, pool_file, tmp_path):
    ran = site.run(tmp_path, pool_file, "windows/suspend_lost_family[trigger]", *TIMEOUT)
    assert (ran.status, landed(ran)) == (1, ["suspend", "kill_daemon", "remove"]), ran.output
    assert "processes/stopped_process_left" in ran.findings("error"), ran.output


def acceptance(site, pool_file, folder, shard):
    argv = [sys.executable, "-m", "tests.hosts.windows.acceptance", pool_file, "--yes", "--shard", shard]
    env = site.env | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([*argv, *TIMEOUT], cwd=folder, env=env, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr, list(folder.glob("runs/*.tar.gz"))


def test_the_acceptance_run_accepts_a_control_that_passes(site, pool_file, tmp_path):
    status, said, archives = acceptance(site, pool_file, tmp_path, "2/9")
    assert (status, archives) == (0, []) and "The harness is accepted" in said, said
    assert "PASS windows/abandoned_profile[control]" in said


def test_the_acceptance_run_fails_if_the_profile_probe_is_blind(site, node, pool_file, tmp_path):
    """The probe looks in the wrong folder, and sees there all that it takes for proof of sight."""
    node.machine.make_folder(r"C:\Elsewhere\Default")
    node.machine.change(profiles_root=r"C:\Elsewhere")
    try:
        status, said, archives = acceptance(site, pool_file, tmp_path, "1/9")
    finally:
        node.machine.change(profiles_root=r"C:\Users")
        node.sh("rm -r /standin/C/Elsewhere; rmdir /standin/C/Users/condor-slot*")
    objection = "[trigger]: must fail with profiles/profile_abandoned, and its verdict is pass"
    assert (status, len(archives)) == (1, 1) and objection in said, said
    with tarfile.open(archives[0]) as archive:
        files = {
            one.name.partition("/")[2]: archive.extractfile(one).read() for one in archive if one.isfile()
        }
    assert objection in files["acceptance/verdict.txt"].decode()
    assert b"Elsewhere" in files["acceptance/audit/nodes/win1.json"]
    assert b"PSVersion" in files["acceptance/node-win1.txt"]
    assert "result.json" in files and any("win1/log/StarterLog" in name for name in files)
    assert node.windows.winrm.password.encode() not in b"".join(files.values())


_OTHER_FAULTS = """
from chaos import Case, Experiment, faults, when, workloads

steps = [
    faults.SuspendByPolicy(),
    faults.FreezeDaemon("startd", when=when.victims_continued()),
    faults.CrashChild(children=["detached"]),
    faults.Partition(),
    faults.KillDaemon("startd", until=when.victims_rerun()),
]
experiment = Experiment(cases={"all": Case([workloads.Vanilla(jobs=1)], steps)})
"""


def test_the_other_faults_land_over_ssh(site, node, tmp_path):
    (tmp_path / "others.py").write_text(_OTHER_FAULTS)
    pool_file = site.pool_file("ssh", hosts=["ap", node.windows.entry("ssh")], allow=ALLOW)
    ran = site.run(tmp_path / "run", pool_file, tmp_path / "others.py", *TIMEOUT)
    kinds = ["suspend_by_policy", "freeze_daemon", "crash_child", "partition", "kill_daemon"]
    assert (ran.status, landed(ran)) == (0, kinds), ran.output


def test_a_pool_of_both_systems_runs_a_dag_on_windows(site, node, tmp_path):
    pool_file = site.pool_file("mixed", hosts=["ap", "ep1", node.windows.entry()], allow=None)
    ran = site.run(tmp_path, pool_file, "baseline[dag]", "-p", "system=windows", *TIMEOUT)
    assert ran.status == 0, ran.output
    attempts = {(one["task"].startswith("canary"), one["node"]) for one in case_record(ran)["attempts"]}
    assert attempts == {(True, "ep1"), (True, "win1"), (False, "win1")}


def test_a_blind_profile_probe_makes_a_clean_run_inconclusive(site, node, pool_file, tmp_path):
    node.machine.change(empty=["Win32_UserProfile"])
    try:
        ran = site.run(tmp_path, pool_file, "baseline[vanilla]", "-p", "jobs=1", *TIMEOUT)
    finally:
        node.machine.change(empty=[])
    assert (ran.status, ran.findings("warning")) == (3, {"profiles/probe_failed"}), ran.output


def test_a_boot_may_take_longer_than_all_of_the_pools_timers(site, node, pool_file, tmp_path):
    slow = node.machine.put("boot_seconds", "300")
    try:
        ran = site.run(tmp_path, pool_file, "windows/reboot_execute[control]", *TIMEOUT)
    finally:
        slow.unlink()
    assert (ran.status, landed(ran)) == (0, ["reboot"]), ran.output
