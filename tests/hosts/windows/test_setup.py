"""A node without HTCondor is set up, joins a manager in Docker, runs an experiment, and is put back.

That run's evidence then shows what the `profiles` check makes of each thing that the probe can report.
"""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from chaos.checks.judge import judge
from chaos.hosts.windows import RUN_ACCOUNTS
from chaos.model.evidence import Evidence
from chaos.model.findings import Severity, Verdict, verdict_of
from chaos.model.snapshot import Belonging
from tests.hosts.windows.nodes import ALLOW, loner
from tests.hosts.windows.standin.machine import FRESH
from tests.providers.existing.farm import until
from tests.providers.existing.outpost import spare_ports

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("windows_setup")]
CASE = "windows/abandoned_profile[control]"


def joining(site, entry):
    manager_port, submit_port = spare_ports(2)
    join = {"address": "127.0.0.1", "manager_port": manager_port, "submit_port": submit_port}
    return site.write("joined", join=join, hosts=[entry], allow=ALLOW)


@pytest.fixture(scope="module")
def visit(docker_engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loner")
    (folder / "condor.msi").write_bytes(b"synthetic")
    with loner(folder) as (site, node):
        node.machine.path("installed").unlink()
        before, pool_file = node.traces(), joining(site, node.windows.entry(msi="condor.msi"))
        ran = site.run(folder / "run", pool_file, CASE, "--timeout", "900")
        evidence = Evidence.load(ran.folder / ran.result["cases"][0]["evidence"])
        yield SimpleNamespace(site=site, node=node, before=before, ran=ran, evidence=evidence)


def test_the_experiment_passes_on_the_new_installation(visit):
    assert (visit.ran.status, visit.ran.verdicts) == (0, {CASE: "pass"}), visit.ran.output
    assert [(fault.kind, fault.confirmed) for fault in visit.evidence.case.faults] == [("crash_job", True)]
    config = json.loads((visit.evidence.folder / "nodes/win1/config.json").read_text())
    assert (config["LOG"], "D_FULLDEBUG" in config["STARTER_DEBUG"]) == (r"C:\Condor\log", True)


def test_the_node_is_put_back(visit):
    done = [
        line.split()[:2] for line in visit.node.machine.journal if line.startswith(("msiexec", "service"))
    ]
    assert done == [["msiexec", "/i"], ["service", "start"], ["service", "stop"], ["msiexec", "/x"]]
    until(lambda: "condor_" not in visit.node.sh("ps -eo comm"))
    assert visit.node.traces() == visit.before


def test_no_secret_is_in_the_evidence(visit):
    written = b"".join(path.read_bytes() for path in visit.ran.folder.rglob("*") if path.is_file())
    for secret in ("eyJhbGci", visit.node.windows.winrm.password):  # how every token begins
        assert secret not in written.decode(errors="replace") + visit.ran.output


@pytest.fixture
def rejudged(visit):
    """The findings of that run, had its last look at the node's profiles been taken now."""

    def findings():
        host, after = visit.node.windows.host(), visit.evidence.after
        seen, failure = host.survey(execute=[], spool=[], accounts=RUN_ACCOUNTS)
        nodes = {**after.nodes, "win1": replace(after.nodes["win1"], belongings=seen.belongings)}
        return judge(replace(visit.evidence, after=replace(after, nodes=nodes, failures={"win1": failure})))

    yield findings
    visit.node.machine.change(**FRESH)
    for folder in visit.node.machine.path(r"C:\Users").iterdir():
        if folder.name not in ("Default", "Public"):
            shutil.rmtree(folder)


def test_another_persons_profile_passes(visit, rejudged):
    visit.node.machine.plant_profile("alice")
    assert verdict_of(rejudged()) is Verdict.PASS


@pytest.mark.parametrize(
    ("folder", "kind", "named"),
    [
        ("condor-slot2", "folder", r"folder C:\Users\condor-slot2"),
        ("condor-slot2.WIN1", "folder", r"folder C:\Users\condor-slot2.WIN1"),
        ("condor-slot2.000", "folder", r"folder C:\Users\condor-slot2.000"),
        ("condor-slot2.WIN1.000", "folder", r"folder C:\Users\condor-slot2.WIN1.000"),
        ("condor-slot2", "hive", r"hive HKEY_USERS\S-1-5-21-1-2-3-1001"),
        ("condor-slot2", "profile_key", r"profile_key ProfileList\S-1-5-21-1-2-3-1001"),
        ("condor-slot2", "backup_key", r"profile_key ProfileList\S-1-5-21-1-2-3-1001.bak"),
        ("condor-slot2", "profile", r"profile C:\Users\condor-slot2"),
    ],
)
def test_each_kind_of_abandoned_profile_fails(visit, rejudged, folder, kind, named):
    visit.node.machine.plant_profile("condor-slot2", folder=folder, kinds=[kind])
    errors = [(found.check, found.summary) for found in rejudged() if found.severity is Severity.ERROR]
    assert errors == [("profiles", f"condor-slot2 left behind: {named}.")]


@pytest.mark.parametrize(
    "damage", [{"broken": ["Win32_UserProfile"]}, {"empty": ["Win32_UserProfile"]}, {"hives": []}], ids=str
)
def test_an_empty_or_failed_probe_is_inconclusive(visit, rejudged, damage):
    visit.node.machine.change(**damage)
    findings = rejudged()
    assert verdict_of(findings) is Verdict.INCONCLUSIVE
    assert [(found.check, found.code) for found in findings if found.inconclusive] == [
        ("profiles", "probe_failed")
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Failed to load registry hives for condor-slot1_1",
        "OwnerProfile::unloadProfile: Unloading condor-slot1_1's profile failed. (last-error = 5)",
        "UserProfile::destroy: Removing condor-slot1_1's profile directory failed. (last-error = 32)",
    ],
)
def test_a_hive_failure_in_our_jobs_starter_log_fails(visit, tmp_path, line):
    """The lines are synthetic. Each takes the place of one that the real starter wrote about our job."""
    folder = shutil.copytree(visit.evidence.folder, tmp_path / "evidence")
    for log in folder.glob("nodes/win1/log/StarterLog.slot*"):
        log.write_text(log.read_text().replace("Process exited, pid=", f"{line} pid="))
    errors = {found.check for found in judge(Evidence.load(folder)) if found.severity is Severity.ERROR}
    assert errors == {"profiles"}


def doubts(evidence):
    return [found.code for found in judge(evidence) if found.inconclusive]


@pytest.mark.parametrize("profile", ["", r"C:\Users\TEMP", r"C:\Users\batch1"])
def test_a_job_whose_profile_is_not_watched_is_inconclusive(visit, profile):
    case = visit.evidence.case
    attempts = [replace(one, profile=profile) if one.profile else one for one in case.attempts]
    assert doubts(replace(visit.evidence, case=replace(case, attempts=attempts))) == ["profile_unwatched"]


@pytest.mark.parametrize("used", [True, False])
def test_a_profile_from_before_is_not_blamed_but_may_hide_ours(visit, used):
    evidence = visit.evidence
    (ours,) = (one.profile.rpartition("/")[2] for one in evidence.case.attempts if one.profile)
    old = (Belonging("hive", r"HKEY_USERS\S-1-5-21-1-2-3-1001", ours if used else "condor-slot7"),)
    before, after = (
        replace(seen, nodes={**seen.nodes, "win1": replace(seen.nodes["win1"], belongings=old)})
        for seen in (evidence.before, evidence.after)
    )
    verdict = verdict_of(judge(replace(evidence, before=before, after=after)))
    assert verdict is (Verdict.INCONCLUSIVE if used else Verdict.PASS)


@pytest.mark.matrix
def test_without_an_installer_it_says_so_and_leaves_nothing(visit, tmp_path):
    ran = visit.site.run(tmp_path, joining(visit.site, visit.node.windows.entry()), CASE)
    assert (ran.status, ran.result["left_behind"]) == (3, []), ran.output
    assert "win1: HTCondor isn't installed" in ran.output
    assert visit.node.traces() == visit.before
