"""The guest joins a pool, takes each fault, and is put back."""

import json
from pathlib import Path

import pytest

from tests.providers.existing.farm import case_record

CASES = Path(__file__).parent / "cases.py"
pytestmark = pytest.mark.pool


def passed(guest, folder, case, **pool):
    ran = guest.run(folder, guest.pool_file(**pool), f"{CASES}[{case}]")
    assert ran.status == 0 and set(ran.verdicts.values()) == {"pass"}, ran.output
    assert all(fault["confirmed"] for fault in ran.result["cases"][0]["faults"])
    return ran


def during(ran, step):
    evidence = ran.folder / ran.result["cases"][0]["evidence"]
    return json.loads((evidence / f"snapshots/step-{step}.json").read_text())["nodes"]["vm"]["processes"]


def test_power_through_libvirt(guest, tmp_path):
    boots = "journalctl --quiet --list-boots | wc -l"
    before = int(guest.sh(boots))
    record = case_record(passed(guest, tmp_path / "run", "power"))
    assert int(guest.sh(boots)) == before + 2
    (began, logged), (resumed, logged_then), *_ = record["nodes"][-1]["time_map"]
    assert (resumed - began) - (logged_then - logged) > 7, "its clock stood still during the pause"


def test_vanilla_parallel_and_dag_jobs_run_as_their_owner_through_gentle_faults(guest, tmp_path):
    ran = passed(guest, tmp_path / "run", "gentle", config="UID_DOMAIN = chaos.test\nTRUST_UID_DOMAIN = true")
    assert all(any(process["stopped"] for process in during(ran, step)) for step in (1, 2))
    record = case_record(ran)
    assert {attempt["account"] for attempt in record["attempts"]} == {"chaos"}
    assert "chaos" in record["nodes"][-1]["watched_accounts"].split("|")


def test_daemons_are_killed_under_systemd(guest, tmp_path):
    ran = passed(guest, tmp_path / "run", "daemons")
    assert not any(process["job"] for process in during(ran, 3)), "the unit takes the jobs with the master"
    assert "Scheduled restart" not in guest.sh("journalctl --unit condor"), "systemd brought the master back"
    kept_down = case_record(ran)["faults"][3]
    assert kept_down["lifted"] - kept_down["landed"] > 60
