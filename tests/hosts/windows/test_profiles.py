"""The profile probe. Every profile here is synthetic."""

import json

import pytest

from chaos.hosts import windows_probes
from chaos.hosts.windows import RUN_ACCOUNTS
from chaos.model.errors import PoolError
from tests.hosts.windows.standin.machine import LOCAL, SYSTEM, WHOLE
from tests.hosts.windows.waiting import eventually


@pytest.mark.matrix
def test_other_peoples_profiles_and_idle_run_accounts_are_clean(host, machine):
    machine.plant_profile("alice", rid=1001)
    machine.plant_profile("condor-slot1-admin", rid=1002)
    machine.plant_profile("condor-slot1", rid=1003, kinds=())
    assert host.belongings(RUN_ACCOUNTS) == ()


def test_each_kind_of_abandoned_profile_is_found_by_itself(host, machine):
    for rid, (folder, kind) in enumerate(
        [
            ("condor-slot1", "folder"),
            ("condor-slot2.STANDIN", "folder"),
            ("condor-slot3.000", "folder"),
            ("CONDOR-SLOT4_2.STANDIN.001", "folder"),
            ("condor-slot5", "hive"),
            ("condor-slot6", "profile_key"),
            ("condor-slot7", "backup_key"),
            ("condor-slot8", "profile"),
        ],
        1,
    ):
        machine.plant_profile(folder.split(".")[0], rid=rid, folder=folder, kinds=[kind])
    machine.plant_profile("alice", rid=1001)
    machine.plant_profile("condor-slot9", rid=9, folder="TEMP", kinds=["folder", "profile_key"])
    assert {(found.kind, found.name, found.account) for found in host.belongings(RUN_ACCOUNTS)} == {
        ("folder", r"C:\Users\condor-slot1", "condor-slot1"),
        ("folder", r"C:\Users\condor-slot2.STANDIN", "condor-slot2"),
        ("folder", r"C:\Users\condor-slot3.000", "condor-slot3"),
        ("folder", r"C:\Users\CONDOR-SLOT4_2.STANDIN.001", "CONDOR-SLOT4_2"),
        ("hive", rf"HKEY_USERS\{LOCAL}-5", "condor-slot5"),
        ("profile_key", rf"ProfileList\{LOCAL}-6", "condor-slot6"),
        ("profile_key", rf"ProfileList\{LOCAL}-7.bak", "condor-slot7"),
        ("profile", r"C:\Users\condor-slot8", "condor-slot8"),
        ("folder", r"C:\Users\TEMP", "condor-slot9"),
        ("profile_key", rf"ProfileList\{LOCAL}-9", "condor-slot9"),
    }


def probed(**changes):
    return {
        "root": r"C:\Users",
        "folders": ["Public"],
        "hives": [SYSTEM],
        "hive_files": [],
        "keys": [{"name": SYSTEM, "path": ""}],
        "profiles": [{"sid": SYSTEM, "path": ""}],
        "accounts": [{"name": "Administrator", "sid": f"{LOCAL}-500"}],
    } | changes


def test_a_deleted_account_is_known_by_its_folder():
    sid = f"{LOCAL}-7"
    keys = [*probed()["keys"], {"name": sid, "path": r"C:\Users\condor-run-412"}]
    traces = windows_probes.traces("win1", probed(keys=keys, hives=[SYSTEM, f"{sid}_Classes"]), RUN_ACCOUNTS)
    assert [(trace.kind, trace.account) for trace in traces] == [
        ("hive", "condor-run-412"),
        ("profile_key", "condor-run-412"),
    ]


@pytest.mark.matrix
def test_a_hive_with_no_key_and_no_account_is_known_by_its_file(host, machine):
    sid = machine.plant_profile("condor-run-412", kinds=["hive"], deleted=True)
    machine.plant_profile("alice", rid=1002, kinds=["hive"], deleted=True)
    found = [(one.name, one.account) for one in host.belongings(RUN_ACCOUNTS)]
    assert found == [(rf"HKEY_USERS\{sid}", "condor-run-412")]


@pytest.mark.matrix
def test_a_profile_is_reported_even_if_the_search_for_its_holder_dies(host, machine):
    machine.plant_profile("condor-slot1", kinds=["folder"])
    machine.put("overrides.ps1", "function Add-Type { [Environment]::Exit(1) }")
    seen, failure = host.survey(execute=[], spool=[], accounts=RUN_ACCOUNTS)
    assert ([one.name for one in seen.belongings or ()], failure) == ([r"C:\Users\condor-slot1"], "")


@pytest.mark.parametrize("source", ["folders", "hives", "keys", "profiles", "accounts"])
def test_any_empty_source_spoils_the_probe(source):
    with pytest.raises(PoolError, match="can't be trusted"):
        windows_probes.traces("win1", probed(**{source: []}), RUN_ACCOUNTS)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"broken": ["Win32_UserProfile"]}, "Invalid class"),
        ({"empty": ["Win32_UserProfile"]}, "didn't see SYSTEM's Win32_UserProfile"),
        ({"hives": []}, "didn't see SYSTEM's hive"),
    ],
)
def test_a_failed_or_empty_probe_never_looks_clean(host, machine, damage, message):
    machine.change(**damage)
    with pytest.raises(PoolError, match=message):
        host.belongings(RUN_ACCOUNTS)


@pytest.mark.matrix
def test_a_held_profile_names_its_holder_until_it_is_released(host, machine):
    machine.plant_profile("condor-slot1")
    held = host.perform(host.hold_profile("hold-1", "condor-slot1", 300))
    assert "task htcondor-chaos-hold-1 as S-1-5-18" in machine.journal
    assert {found.holder for found in host.belongings(RUN_ACCOUNTS)} == {f"pwsh.exe (pid {held['pid']})"}
    for _ in range(2):
        host.perform(host.release_profile("hold-1"))
    assert {found.holder for found in host.belongings(RUN_ACCOUNTS)} == {None}
    assert [path.name for path in machine.path(held["folder"]).iterdir()] == ["NTUSER.DAT"]
    assert not [*machine.path("tasks").iterdir(), *machine.path(rf"{host.state_root}\_tasks").iterdir()]


@pytest.mark.matrix
def test_a_hold_ends_by_itself(host, machine):
    machine.plant_profile("condor-slot1")
    host.perform(host.hold_profile("hold-1", "condor-slot1", 5))
    eventually(lambda: not any(machine.path(rf"{host.state_root}\_tasks").iterdir()))
    assert {found.holder for found in host.belongings(RUN_ACCOUNTS)} == {None}


@pytest.mark.matrix
def test_only_a_loaded_profile_can_be_held(host):
    with pytest.raises(PoolError, match="needs load_profile"):
        host.perform(host.hold_profile("hold-1", "condor-slot1", 5))


@pytest.mark.matrix
def test_only_a_run_accounts_profile_is_ever_removed(host, machine):
    for rid, account in enumerate(["alice", "condor-slot1"]):
        machine.plant_profile(account, rid=rid, kinds=["folder", "profile_key", "profile"])
    with pytest.raises(PoolError, match="isn't one of HTCondor's run accounts"):
        host.perform(host.remove_profile("alice"))
    host.perform(host.remove_profile("condor-slot1"))
    assert {found.account for found in host.belongings("alice|condor-slot1")} == {"alice"}


def used_by_a_job(host, machine, tag, folder):
    record = {"task": "t", "job": "1.0", "profile": rf"C:\Users\{folder}"}
    machine.put(rf"{host.state_root}\{tag}\attempts\{folder}", json.dumps(record))


def left(host):
    return {found.account for found in host.belongings(f"{RUN_ACCOUNTS}|alice")}


@pytest.mark.matrix
def test_every_form_of_our_jobs_profiles_is_removed_and_no_other(host, machine):
    """DeleteProfile may take the marker and the key, and leave the rest."""
    ours = {
        "condor-slot1": {"kinds": WHOLE},
        "condor-slot2.STANDIN.000": {"kinds": ["folder"]},
        "condor-slot3": {"kinds": ["backup_key"]},
        "condor-run-4": {"kinds": WHOLE, "deleted": True},
        "condor-run-5": {"kinds": ["hive"], "deleted": True},
        "alice": {},  # any job can write such a record
    }
    for rid, (folder, form) in enumerate(ours.items()):
        machine.plant_profile(folder.split(".")[0], rid=rid, folder=folder, **form)
        used_by_a_job(host, machine, "t1", folder)
    for rid, (account, tag) in enumerate(
        {"condor-slot6": "t1", "condor-slot7": "t2", "condor-slot8": ""}.items()
    ):
        machine.plant_profile(account, rid=10 + rid)
        machine.put(rf"C:\Users\{account}\htcondor-chaos-marker", tag)
    used_by_a_job(host, machine, "t1", "condor-slot7")
    host.perform(host.remove_profiles("t1"))
    assert left(host) == {"alice", "condor-slot7", "condor-slot8"}


@pytest.mark.matrix
def test_a_later_jobs_profile_stays_and_our_folder_beside_it_goes(host, machine):
    machine.change(processes=[{"pid": 4_200_002, "ppid": 1, "name": "solver", "user": "condor-slot1"}])
    machine.plant_profile("condor-slot1", kinds=["folder"])
    machine.plant_profile("condor-slot1", folder="condor-slot1.STANDIN")
    for folder in ("condor-slot1", "condor-slot1.STANDIN"):
        used_by_a_job(host, machine, "t1", folder)
    host.perform(host.remove_profiles("t1"))
    found = host.belongings(RUN_ACCOUNTS)
    assert sorted(one.kind for one in found) == sorted(WHOLE)
    assert [one.name for one in found if one.kind == "folder"] == [r"C:\Users\condor-slot1.STANDIN"]


@pytest.mark.matrix
def test_a_profile_that_cannot_be_removed_is_named_and_goes_once_it_can(host, machine):
    machine.change(held_hives=[machine.plant_profile("condor-slot1")])
    machine.put(r"C:\Users\condor-slot1\htcondor-chaos-marker", "t1")
    with pytest.raises(PoolError, match=r"can't delete C:\\Users\\condor-slot1 .*Access is denied.*heal"):
        host.perform(host.remove_profiles("t1"))
    machine.change(held_hives=[])
    host.perform(host.remove_profiles("t1"))
    assert left(host) == set()


def test_a_folder_that_has_lost_its_key_and_its_marker_is_removed(host, machine):
    machine.plant_profile("condor-slot1", kinds=["folder"])
    used_by_a_job(host, machine, "t1", "condor-slot1")
    host.perform(host.remove_profiles("t1"))
    assert not machine.path(r"C:\Users\condor-slot1").exists()


@pytest.mark.matrix
def test_a_blind_probe_holds_up_teardown_only_if_our_jobs_had_profiles(host, machine):
    machine.change(empty=["Win32_UserProfile"])
    used_by_a_job(host, machine, "t1", "condor-slot1")
    host.perform(host.remove_profiles("t2"))
    with pytest.raises(PoolError, match="can't be trusted"):
        host.perform(host.remove_profiles("t1"))
