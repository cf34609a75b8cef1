"""Since when a case has failed, and how the summary says it."""

import re
import shutil
import threading

import pytest

from chaos.engine.plan import plan
from chaos.providers.spec import load_pool
from chaos.report.nightly import write_nightly_reports
from chaos.workflows.nightly.accepted import Acceptance
from chaos.workflows.nightly.folders import Nights
from chaos.workflows.nightly.inputs import inputs_of
from chaos.workflows.nightly.run import Baseline, run_night
from tests.report import made

CASE = "baseline[vanilla]"
STUCK = made.error("jobs/stuck", "job 2.0 is stuck.", identity="jobs/stuck", advice="Ask condor_q why.")
LEAK = made.error("processes/process_left", "A process is left.", identity="processes/process_left")


class Replayed:
    """Gives each case the same result, where a night would start a pool."""

    def __init__(self, case):
        self.case = case

    def execute(self, cases, folder, earlier=None):
        return made.run(folder, *(earlier.cases if earlier else ()), *[self.case] * len(cases))


@pytest.fixture
def night(tmp_path):
    (tmp_path / "config.d").mkdir()
    (tmp_path / "pool.toml").write_text('extends = "default"\nconfig_dirs.all = "config.d"\n')
    nights = Nights(tmp_path, "default")
    nights.folder.mkdir()

    def run(day, verdict, *findings, parameters=(), entries=(), **more):
        cases, folder = plan([CASE], parameters=parameters), nights.folder / f"202503{day:02}-021700"
        before = Baseline.of(nights.runs(), pytest.fail)
        inputs = inputs_of(load_pool(str(tmp_path / "pool.toml")), cases, 0)
        replayed = Replayed(made.case(CASE, verdict, *findings, **more))
        done = run_night(
            replayed, cases, folder, before, entries, budget=600, interrupt=threading.Event(), inputs=inputs
        )
        write_nightly_reports(folder, done)
        run.text = (folder / "summary.md").read_text()
        return " ".join(run.text.split())

    return run


def test_a_week_later_it_still_says_since_when_and_what_changed(night, tmp_path):
    night(1, "pass")
    night(2, "pass")
    with (tmp_path / "pool.toml").open("a") as pool:
        pool.write('config.all = "MY_PASSWORD = swordfish"\n')
    said = "since 2025-03-03 02:17 UTC, and last passed on 2025-03-02 02:17 UTC."
    said += " Between the two, the pool file changed."
    first = night(3, "fail", STUCK)
    assert first.startswith("## FAIL: 1 fail ")
    assert all(words in first for words in (said, "failed in 2 of 2 runs", "Ask condor_q why."))
    assert str(tmp_path / "default/20250303-021700/report.html") in first
    night(4, "fail", STUCK, condor_versions=("25.14.1",))
    night(5, "inconclusive")
    for day in (1, 2, 3, 4):
        shutil.rmtree(tmp_path / f"default/2025030{day}-021700")
    assert said in night(6, "fail", STUCK)
    assert said in (tmp_path / "default/20250306-021700/report.html").read_text()
    assert not [path for path in tmp_path.glob("default/*/*") if "swordfish" in path.read_text()]


def test_another_failure_or_a_pass_starts_the_count_again(night, tmp_path):
    assert "since 2025-03-01 02:17 UTC, its first run on record" in night(1, "fail", STUCK)
    (tmp_path / "config.d/10-new").write_text("A = 1\n")
    said = night(2, "fail", STUCK, LEAK, parameters=["jobs=3"], condor_versions=("25.14.1",))
    assert "like this since 2025-03-02 02:17 UTC, and failed in another way on 2025-03-01" in said
    for change in ("from 23.9.6 to 25.14.1", "config.d/10-new was added", "a parameter changed"):
        assert change in said
    assert "### Fixed" in night(3, "pass")
    assert "last passed on 2025-03-03 02:17 UTC. Between the two, no version," in night(4, "fail", STUCK)


def test_a_case_is_accepted_by_an_entry_and_not_by_its_words(night):
    assert "### Accepted" not in night(1, "pass", reason="Accepted: it isn't.")
    entry = Acceptance(case=CASE, findings=["jobs/stuck"], versions=["*"], reason="Known.")
    assert f"### Accepted {CASE} Accepted: Known." in night(2, "fail", STUCK, entries=[entry])


def test_the_summary_needs_no_escapes_to_show_markup_as_text(night):
    night(
        1,
        "fail",
        made.error(summary=f"| [link](x)\n# head\r* star\u2028```\n\n{made.HOSTILE} {'word ' * 40}"),
    )
    lines = night.text.splitlines()
    assert [line for line in lines if line and not line.startswith("    ")] == [
        "## FAIL: 1 fail",
        "### Failed",
    ]
    assert all(line.isprintable() and (len(line) <= 76 or "Report:" in line) for line in lines)
    assert re.search(r"HTCondor 23\.9\.6, (?s:.*)\| \[link]\(x\)", night.text)


def test_a_sites_script_and_a_jobs_input_are_watched(tmp_path):
    script, data = tmp_path / "site/execute/usr/local/bin/health", tmp_path / "in.dat"
    script.parent.mkdir(parents=True)
    (tmp_path / "a.sub").write_text(
        "executable = /bin/cat\ntransfer_executable = false\ninput = in.dat\nqueue\n"
    )

    def digests(text):
        for path in (script, data):
            path.write_text(text)
        (case,) = plan([CASE], submit=str(tmp_path / "a.sub"))
        return inputs_of(load_pool("default", site=tmp_path / "site"), [case], 0).of(case.id)

    before, after = digests("one"), digests("two")
    assert {name for name in before if before[name] != after[name]} == {
        f"the file {script}",
        "the file in.dat",
    }
