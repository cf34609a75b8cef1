"""`upgrade` between Debian's two versions of HTCondor."""

import json

import pytest

from chaos.model.snapshot import PARALLEL_UNIVERSE
from tests.command import chaos
from tests.providers.docker.engine import records, still_in_docker

pytestmark = pytest.mark.pool

JOB = (
    "executable = /bin/true\ntransfer_executable = false\nshould_transfer_files = yes\nrequest_memory = 32\n"
)
DEDICATED = 'DedicatedScheduler = "DedicatedScheduler@ap.chaos.test"\n'
FIXED = {"known_bugs/suspended_without_shadow[trigger]", "known_bugs/history_crash_loop[trigger]"}


def upgrade(folder, *words, old="default", new="next"):
    done = chaos("upgrade", "--from", old, "--to", new, "--out", "up", "--jobs", 1, *words, cwd=folder)
    assert (folder / "up/comparison.json").exists(), done.stderr
    return done, json.loads((folder / "up/comparison.json").read_text())


def rolled(folder):
    """The last case of the rolling upgrade, and its errors."""
    case = json.loads((folder / "up/rolling/result.json").read_text())["cases"][-1]
    return case, {
        f"{f['check']}/{f['code']}": f["summary"] for f in case["findings"] if f["severity"] == "error"
    }


def test_two_queue_statements_break_and_a_live_pool_upgrades(tmp_path):
    (tmp_path / "two.sub").write_text(f"{JOB}arguments = 1\nqueue\narguments = 2\nqueue\n")
    (tmp_path / "config.d").mkdir()
    mine = "A = 3\nSTARTD_SENDS_ALIVES = true\nHISTORY_HELPER_MAX_HISTORY = 9000\nMY_TOKEN = swordfish\n"
    (tmp_path / "config.d/10-site").write_text(mine + DEDICATED)
    done, told = upgrade(tmp_path, "--submit", "two.sub", "--config-dir", "config.d", "--way-back", "skip")

    assert (done.returncode, told["regressed"], told["rolling_upgrade"]) == (1, ["own[two.sub]"], "pass"), (
        done.stdout
    )
    assert "queue statement" in told["rejected"]["own[two.sub]"]
    assert told["retired_settings"] == [{"name": "STARTD_SENDS_ALIVES", "where": "10-site:2"}]
    defaults = {one["name"]: one for one in told["changed_defaults"]}
    assert (
        defaults["JOB_DEFAULT_REQUESTMEMORY"]["new"],
        defaults["HISTORY_HELPER_MAX_HISTORY"]["yours"],
    ) == ("128", True)
    assert not {"PID", "IP_ADDRESS", "CONDOR_VERSION"} & defaults.keys()

    case, _ = rolled(tmp_path)
    assert [fault["node"] for fault in case["faults"] if fault["kind"] == "replace_node"] == [
        "cm",
        "ap",
        "ep1",
        "ep2",
    ]
    assert case["faults"][3]["kind"] == "kill_daemon"
    assert len(case["condor_versions"]) == 2
    assert "The rolling upgrade didn't carry two.sub" in "".join(case["not_tested"])
    assert {one["kind"] for one in records(tmp_path / "up/rolling")[-1]["submissions"]} == {
        "vanilla",
        "parallel",
        "dag",
    }
    evidence = tmp_path / "up/rolling" / case["evidence"]
    entries = map(json.loads, (evidence / "history.jsonl").read_text().splitlines())
    (gate,) = (entry["time"] for entry in entries if entry["message"] == "the jobs may finish")
    ads = json.loads((evidence / "job_history.json").read_text())
    parallel_ends = [ad["CompletionDate"] for ad in ads if ad["JobUniverse"] == PARALLEL_UNIVERSE]
    assert len(parallel_ends) == 2
    assert max(parallel_ends) <= gate
    assert not still_in_docker(tmp_path / "up/rolling")

    again = chaos("compare", "up/from", "up/to", "--json", cwd=tmp_path)
    assert (again.returncode, json.loads(again.stdout)["cases"]) == (1, told["cases"])
    page = (tmp_path / "up/report.html").read_text()
    assert all(
        words in page for words in ("rolling upgrade passed", "STARTD_SENDS_ALIVES", "queue statement")
    )
    assert not [
        path for path in (tmp_path / "up").rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()
    ]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("config", "finding", "words"),
    [
        ("SCHEDD = /bin/false", "daemons/crash_loop", "keeps dying"),
        ("use FEATURE : NoSuchThing", "daemons/canary_failed", "HTCondor can't start"),
    ],
)
def test_a_node_that_breaks_fails_the_rolling_upgrade_at_its_step(tmp_path, config, finding, words):
    (tmp_path / "broken.toml").write_text(f'extends = "next"\nconfig.submit = "{config}"')
    done, told = upgrade(tmp_path, "baseline[vanilla]", new="broken.toml")
    case, errors = rolled(tmp_path)
    assert (done.returncode, told["rolling_upgrade"], told["way_back"]) == (1, "fail", "skipped"), done.stdout
    assert words in errors[finding]
    assert [fault["node"] for fault in case["faults"]] == ["cm", "ap"]


@pytest.mark.matrix
def test_another_order_and_a_way_back_that_holds(tmp_path):
    words = ["--order", "execute,submit,manager", "--drain", "fast", "--way-back", "require"]
    done, told = upgrade(tmp_path, "baseline[vanilla]", *words, new="default")
    assert (done.returncode, told["rolling_upgrade"], told["way_back"]) == (0, "pass", "pass"), done.stdout
    assert [fault["node"] for fault in rolled(tmp_path)[0]["faults"]] == ["cm", "ap", "ep1", "ep2"]


@pytest.mark.matrix
def test_without_draining_the_parallel_job_loses_its_run(tmp_path):
    done, _ = upgrade(tmp_path, "baseline[vanilla]", "--drain", "none", new="default")
    assert done.returncode == 1, done.stdout
    assert "when ap was replaced" in rolled(tmp_path)[1]["jobs/lost_to_upgrade"]


@pytest.mark.matrix
def test_the_new_version_fixes_two_known_bugs(tmp_path):
    done, told = upgrade(tmp_path, *sorted(FIXED), "known_bugs/escaped_child")
    assert (done.returncode, set(told["fixed"]), told["rolling_upgrade"]) == (0, FIXED, "pass"), done.stdout
    assert told["still_failing"] == ["known_bugs/escaped_child[trigger]"]
    assert told["unchanged"] == ["known_bugs/escaped_child[control]"]
    assert (told["way_back"], "dag/dag_nodes_unknown" in rolled(tmp_path)[1]) == ("fail", True)
    swapped = chaos("compare", "up/to", "up/from", "--json", cwd=tmp_path)
    assert (swapped.returncode, set(json.loads(swapped.stdout)["regressed"])) == (1, FIXED)
