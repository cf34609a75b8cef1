"""`check` judges the runs that it is given, however they are wrapped."""

import gzip
import json
import os
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from tests.checks.logged import unpack
from tests.command import COMMAND, ROOT, chaos
from tests.logs import written as w

PASSING, FAILING = "kill_execute-dag", "known_bugs-suspend_lost_family-trigger"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    unpack("format-1.tar.xz", folder)
    return folder


@pytest.fixture
def make_run(recorded):
    def make(folder, case):
        shutil.copytree(recorded / case, folder / case)
        result = json.loads((recorded / "result.json").read_text())
        result["cases"] = [one for one in result["cases"] if one["evidence"] == case]
        (folder / "result.json").write_text(json.dumps(result))
        reports(folder)
        return folder

    return make


def reports(folder):
    quoted = w.daemon(w.ASSERTION).decode()
    (folder / "report.html").write_text(f"<!doctype html>\n<pre>\n{quoted}</pre>")
    (folder / "junit.xml").write_text(f"<?xml version='1.0'?>\n<testsuites>\n{quoted}</testsuites>")
    (folder / "summary.md").write_text(quoted)


def checked(*paths, **options):
    done = chaos("check", "--json", *paths, **options)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def as_tar(folder):
    """Backwards, so that a run's logs come before the file that shows it to be a run."""
    with tarfile.open(folder.with_suffix(".tgz"), "w:gz") as archive:
        for path in sorted(folder.rglob("*"), reverse=True):
            archive.add(path, f"./{path.relative_to(folder)}", recursive=False)
    return folder.with_suffix(".tgz")


def as_windows_zip(folder):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
        for path in filter(os.path.isfile, folder.rglob("*")):
            archive.writestr(str(path.relative_to(folder)).replace("/", "\\"), path.read_bytes())
    return folder.with_suffix(".zip")


WRAPPINGS = {
    "parent": lambda run: run.parent,
    "tar of the run": as_tar,
    "tar of its parent": lambda run: as_tar(run.parent),
    "tar in a zip": lambda run: as_windows_zip(
        shutil.move(as_tar(run), empty(run.parent / "ci") / "run.tgz").parent
    ),
    "zip": as_windows_zip,
    "its result.json": lambda run: run / "result.json",
}


def empty(folder):
    folder.mkdir()
    return folder


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(("case", "status"), [(PASSING, 0), (FAILING, 1)])
def test_a_wrapped_run_gets_the_findings_of_the_run_itself(tmp_path, make_run, wrapping, case, status):
    run = make_run(tmp_path / "runs/one", case)
    # A job's output that is an archive must stay one.
    (run / case / "jobs/made.gz").write_bytes(gzip.compress(os.urandom(4000))[:2000])
    direct, wrapped = checked(run), checked(WRAPPINGS[wrapping](run))
    assert (direct[0], wrapped[0]) == (status, status)
    assert wrapped[1]["cases"] == direct[1]["cases"]
    assert len(wrapped[1]["findings"]) == len(direct[1]["findings"])


def test_each_night_and_each_side_of_an_upgrade_is_judged_once(tmp_path, make_run):
    make_run(tmp_path / "nightly/site/20250301-020000", PASSING)
    (tmp_path / "nightly/site/latest").symlink_to("20250301-020000")
    make_run(tmp_path / "upgrade/from", PASSING)
    make_run(tmp_path / "upgrade/to", FAILING)
    reports(tmp_path / "upgrade")
    (tmp_path / "console.log").write_text(f"FAIL\n      nodes/ap/log/SchedLog:9  {w.ASSERTION}\n")
    status, told = checked(".", cwd=tmp_path)
    assert (status, {run["path"]: run["verdict"] for run in told["runs"]}) == (
        1,
        {"nightly/site/20250301-020000": "pass", "upgrade/from": "pass", "upgrade/to": "fail"},
    )
    assert {finding["run"] for finding in told["findings"] if finding["severity"] == "error"} == {
        "upgrade/to"
    }
    assert chaos("check", tmp_path).stdout.splitlines()[-1] == "FAIL in all. Runs: 2 pass, 1 fail"


def test_a_log_beside_a_run_still_counts(tmp_path, make_run):
    make_run(tmp_path / "run", PASSING)
    (tmp_path / "SchedLog").write_bytes(w.daemon(w.ASSERTION))
    status, told = checked(tmp_path)
    assert (status, told["runs"][0]["verdict"], told["findings"][-1]["code"]) == (1, "pass", "assertion")


@pytest.mark.parametrize("text", ["", "{", '{"format": 1, "verdict": "pa'])
def test_a_damaged_run_beside_a_sound_one_is_no_pass(tmp_path, make_run, text):
    make_run(tmp_path / "sound", PASSING)
    (make_run(tmp_path / "damaged", PASSING) / "result.json").write_text(text)
    status, told = checked(tmp_path)
    assert (status, "damaged/result.json" in told["findings"][-1]["summary"]) == (3, True)


def test_an_archive_that_is_cut_short_is_no_pass(tmp_path, make_run):
    archive = as_tar(make_run(tmp_path / "run", PASSING))
    archive.write_bytes(archive.read_bytes()[:-5])
    assert checked(archive)[0] == 3


def test_a_run_in_a_pipe_is_refused(tmp_path, make_run):
    data = as_tar(make_run(tmp_path / "run", FAILING)).read_bytes()
    done = subprocess.run([*COMMAND, "check", "-"], cwd=ROOT, input=data, capture_output=True, check=False)
    assert (done.returncode, b"Give its archive as a file" in done.stderr) == (2, True)


def test_reports_alone_are_no_logs(tmp_path):
    reports(tmp_path)
    done = chaos("check", tmp_path)
    assert (done.returncode, "no HTCondor log found" in done.stderr) == (2, True)


def test_a_jobs_own_result_json_makes_no_run(tmp_path):
    (empty(tmp_path / "out") / "result.json").write_text('{"loss": 0.1}')
    (tmp_path / "job.log").write_bytes(w.log(w.life(1)))
    status, told = checked(tmp_path)
    assert (status, "runs" in told) == (0, False)


@pytest.mark.parametrize(
    "name",
    [
        "result.json",
        *(
            f"{PASSING}/{name}"
            for name in (
                "case.json",
                "snapshots/after.json",
                "nodes/ap/config.json",
                "nodes/ap/log/SchedLog",
                "jobs/dag/events.log",
                "jobs/dag/node0.out",
            )
        ),
    ],
)
def test_a_pipe_in_place_of_a_file_is_no_pass_and_no_hang(tmp_path, make_run, name):
    path = make_run(tmp_path, PASSING) / name
    path.unlink()
    os.mkfifo(path)
    assert chaos("check", tmp_path).returncode in (1, 2, 3)


def test_a_denial_in_a_run_is_a_warning(tmp_path, make_run):
    line = (
        "PERMISSION DENIED to a@b from host 127.0.0.2 for command 1 (UPDATE_SCHEDD_AD), access level DAEMON"
    )
    with (make_run(tmp_path, PASSING) / PASSING / "nodes/cm/log/CollectorLog").open("ab") as log:
        log.write(w.daemon(line))
    status, told = checked(tmp_path)
    found = [(one["severity"], one["node"]) for one in told["findings"] if one["code"] == "denials"]
    assert (status, found) == (0, [("warning", "cm")])
