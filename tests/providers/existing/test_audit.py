"""`audit` and `doctor`, which only look at a live pool."""

import json

import pytest

from tests.providers.existing.outpost import spare_ports

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("farm")]
_DETACH = "setsid sleep 3000 >/dev/null 2>&1 & echo $!"
_STALE = "/var/lib/condor/execute/dir_99999"


def test_it_finds_what_was_left_and_changes_nothing(farm, tmp_path):
    pid = farm.sh("ep2", f"touch /var/tmp/left; {_DETACH}", user="slot1_2").strip()
    escaped = farm.sh("ep1", f"_CONDOR_SCRATCH_DIR={_STALE} {_DETACH}", user="alice").strip()
    farm.sh("ep2", f"mkdir {_STALE}")
    try:
        before = farm.traces()
        status, findings = farm.audit(farm.pool_file(allow=None), "--wait", 1, "--save", tmp_path)
        assert farm.traces() == before
    finally:
        farm.sh("ep1", f"kill {escaped}")
        farm.sh("ep2", f"kill {pid}; rm -r {_STALE} /var/tmp/left")
    summaries = {(found["node"], found["check"]): found["summary"] for found in findings}
    assert status == 1 and len(findings) == 4
    assert f"sleep {escaped} " in summaries["ep1", "processes"]
    assert f"sleep {pid} " in summaries["ep2", "processes"]
    assert _STALE in summaries["ep2", "scratch"] and "/var/tmp/left" in summaries["ep2", "profiles"]
    saved = json.loads((tmp_path / "audit.json").read_text())
    assert saved["format"] == 1 and _STALE in json.dumps(saved["looks"])


def test_a_host_that_does_not_answer_rules_out_a_pass(farm):
    gone = farm.host("ep2", address="127.0.0.1", port=spare_ports(1)[0])
    status, findings = farm.audit(farm.pool_file(hosts=["ap", "ep1", gone]))
    assert (status, [(found["node"], found["code"]) for found in findings]) == (3, [("ep2", "unreached")])


@pytest.mark.matrix
def test_doctor_names_the_host_that_does_not_answer(farm):
    assert farm.chaos("doctor", "--pool", farm.pool_file()).returncode == 0
    gone = farm.host("ep2", address="127.0.0.1", port=spare_ports(1)[0])
    done = farm.chaos("doctor", "--pool", farm.pool_file(hosts=["ap", "ep1", gone]))
    (problem,) = (line for line in done.stdout.splitlines() if line.startswith("PROBLEM"))
    assert done.returncode == 2 and "ep2: can't reach" in problem
