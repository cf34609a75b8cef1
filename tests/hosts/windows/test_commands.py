"""`run` and `audit` as a user meets them, on the stand-in alone."""

import json
import os
import socket

import paramiko
import pytest

from tests.command import chaos
from tests.providers.existing.farm import toml

MASTER = {"pid": 4_200_001, "ppid": 1, "name": "condor_master", "user": "SYSTEM"}
ORPHAN = {"pid": 4_200_002, "ppid": 4_200_000, "name": "solver", "user": "condor-slot3", "stopped": True}
# It is greeted, and no more: the run ends before any host is locked.
ACCESS_POINT = {"name": "ap", "transport": "local", "sudo": False, "roles": ["submit"], "submit_as": "nobody"}


@pytest.fixture
def command(tmp_path):
    def call(hosts, *words):
        (tmp_path / "pool.toml").write_text(f"hosts = {toml(hosts)}\n")
        env = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
        return chaos(*words, "--pool", tmp_path / "pool.toml", env=env)

    return call


@pytest.fixture
def complaint(command, tmp_path):
    """The one thing that `run` says about a host that it can't use."""

    def said(entry):
        done = command([ACCESS_POINT, entry], "run", "baseline[vanilla]", "--yes", "--out", tmp_path / "run")
        (case,) = json.loads((tmp_path / "run/result.json").read_text())["cases"]
        (finding,) = case["findings"]
        assert done.returncode == 3 and finding["summary"] in done.stdout, done.stdout + done.stderr
        assert not [*tmp_path.glob("state/*/*/visit.json")]
        return finding["summary"]

    return said


@pytest.mark.parametrize("kind", ["winrm", pytest.param("ssh", marks=pytest.mark.matrix)])
def test_a_wrong_password_is_one_message(windows, complaint, tmp_path, kind):
    (tmp_path / "wrong").write_text("not-the-password")
    said = complaint(windows.entry(kind, password={"file": "wrong"}))
    assert said.startswith("win1: ") and "rejected the login as Administrator" in said
    assert "not-the-password" not in said


@pytest.mark.parametrize("known", ["none", pytest.param("another", marks=pytest.mark.matrix)])
def test_an_unknown_host_key_is_one_message(windows, complaint, tmp_path, known):
    key = paramiko.ECDSAKey.generate()
    line = f"[127.0.0.1]:{windows.ssh.port} {key.get_name()} {key.get_base64()}\n"
    (tmp_path / "known_hosts").write_text(line if known == "another" else "")
    said = complaint(windows.entry("ssh", known_hosts="known_hosts"))
    assert said.startswith("win1: ") and "host key" in said


@pytest.mark.matrix
@pytest.mark.parametrize("kind", ["winrm", "ssh"])
def test_a_host_that_never_answers_is_one_message(windows, complaint, kind):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        said = complaint(windows.entry(kind, port=silent.getsockname()[1]))
    assert said.startswith("win1: ") and "within 20 s" in said


@pytest.mark.matrix
def test_a_host_that_hangs_after_the_login_is_one_message(windows, machine, complaint):
    machine.put("overrides.ps1", "Start-Sleep 600")
    said = complaint(windows.entry())
    assert said.startswith("win1: ") and "within 20 s" in said


@pytest.fixture
def audit(windows, command):
    def findings(*words):
        done = command([windows.entry()], "audit", "--json", "--wait", "0", *words)
        found = json.loads(done.stdout)["findings"]
        return done.returncode, {f"{f['check']}/{f['code']}" for f in found if f["severity"] != "note"}

    return findings


def test_audit_finds_each_leak_changes_nothing_and_saves_the_raw_probes(windows, machine, audit, tmp_path):
    machine.change(processes=[MASTER, ORPHAN | {"command": "solver --licence hunter2"}])
    machine.plant_profile("condor-slot2", folder="condor-slot2.000")
    machine.make_folder(r"C:\Condor\execute\dir_77")
    drive = sorted(machine.path("C").rglob("*"))
    leaks = {"profiles/profile_abandoned", "processes/stopped_process_left", "scratch/scratch_left"}
    assert audit("--save", tmp_path / "saved") == (1, leaks)
    assert (machine.journal, sorted(machine.path("C").rglob("*"))) == ([], drive)
    probes = json.loads((tmp_path / "saved/nodes/win1.json").read_text())["probes"]
    assert [probe["op"] for probe in probes] == ["processes", "scratch", "profiles"]
    assert "condor-slot2.000" in probes[2]["values"][0]["folders"]
    saved = "".join(path.read_text() for path in (tmp_path / "saved").rglob("*.json"))
    assert "hunter2" not in saved and windows.winrm.password not in saved


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("damage", "outcome"),
    [
        ({}, (0, set())),
        ({"empty": ["Win32_UserProfile"]}, (3, {"profiles/probe_failed"})),
        ({"broken": ["Win32_Process"]}, (3, {"processes/probe_failed"})),
    ],
    ids=["sound", "empty", "broken"],
)
def test_audit_passes_a_clean_node_only_if_its_probes_see(machine, audit, damage, outcome):
    machine.change(processes=[MASTER], **damage)
    machine.plant_profile("alice")
    assert audit() == outcome


@pytest.mark.matrix
@pytest.mark.parametrize("old", [False, True])
def test_a_running_job_excuses_only_the_profile_that_it_has_loaded(windows, machine, command, old):
    starter = {"pid": 4_200_003, "ppid": MASTER["pid"], "name": "condor_starter", "user": "SYSTEM"}
    job = {"pid": 4_200_004, "ppid": starter["pid"], "name": "solver", "user": "condor-slot1"}
    machine.change(processes=[MASTER, starter, job])
    if old:
        machine.plant_profile("condor-slot1", kinds=["folder"])
        machine.plant_profile("condor-slot1", rid=7, folder="condor-slot1.STANDIN", deleted=True)
    machine.plant_profile("condor-slot1", folder="condor-slot1.STANDIN.000")
    done = command([windows.entry()], "audit", "--json", "--wait", "0")
    found = {f["code"]: f for f in json.loads(done.stdout)["findings"] if f["check"] == "profiles"}
    assert (done.returncode, set(found)) == (int(old), {"profile_in_use", *["profile_abandoned"] * old})
    if old:
        abandoned = found["profile_abandoned"]
        assert abandoned["count"] == 5 and ".000" not in abandoned["summary"]
