"""A user's jobs on the command line and in an experiment, before any pool starts."""

import pytest

from chaos.engine.plan import plan
from chaos.model.errors import InputError
from chaos.scenario.experiment import as_data
from chaos.workflows.explore.recorded import from_data
from chaos.workloads import SubmitFile
from chaos.workloads.base import Site
from tests.command import chaos

pytest.importorskip("htcondor2")

PLAIN = "executable = /bin/true\nqueue"


def test_cases_that_differ_only_in_their_workload_become_one(folder):
    submit = str(folder({"a.sub": PLAIN}) / "a.sub")
    assert [case.id for case in plan(["kill_execute", "restart_schedd"], submit=submit)] == [
        "kill_execute[submit]",
        *(f"restart_schedd[{how}-submit]" for how in ("graceful", "fast", "kill")),
    ]


def test_each_file_gets_a_case_and_a_folder_of_its_own(folder, monkeypatch):
    files = dict.fromkeys(["a.sub", "b.sub", "d/A.sub"], PLAIN)
    monkeypatch.chdir(folder(files | {"x.dag": "JOB A a.sub"}))
    cases = plan(["baseline"], submit=[*files, "a.sub"], dag=["x.dag"])
    assert [str(case.workloads[0]) for case in cases] == [*files, "x.dag"]
    assert len({case.folder_name.lower() for case in cases}) == 4


def test_a_dry_run_lists_the_copies(folder):
    root = folder(
        {"a.sub": "executable = /bin/cat\ninput = in\noutput = logs/o\nqueue", "b.sub": PLAIN},
        ["in", "logs/", "lib/x"],
    )
    words = ("--submit", "a.sub", "--submit", "b.sub", "--copy", "lib", "--expect", "logs/o=^a=b$")
    said = chaos("run", "baseline", *words, "--dry-run", cwd=root).stdout
    first = "baseline[a.sub]\n  submit a.sub\n    copy a.sub\n    copy in\n    copy lib/x\n    copy logs/\n"
    assert first + "    leave /bin/cat: the pool's own is used\n    expect logs/o to match ^a=b$\n" in said
    assert "baseline[b.sub]" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "baseline", "--submit", ""], "--submit is empty"),
        (["nightly", "--submit", "a.sub", "--dag", ""], "--dag is empty"),
        (["upgrade", "--from", "default", "--to", "next", "--submit", ""], "--submit is empty"),
        (["run", "baseline", "--copy", "a.sub"], "Add --submit or --dag"),
        (["run", "baseline", "--submit", "a.sub", "--copy", "gone"], "no file or folder gone"),
        (["run", "baseline", "--submit", "a.sub", "--expect", "out=("], "no regular expression"),
        (["run", "baseline", "--submit", "a.sub", "--expect", "=x"], "the name of an output"),
    ],
)
def test_a_bad_option_is_refused(folder, words, message):
    done = chaos(*words, cwd=folder({"a.sub": PLAIN}))
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("options", [{"copy": [3]}, {"outputs": ["a"]}, {"outputs": {"a": None}}])
def test_a_bad_argument_is_refused(folder, options):
    with pytest.raises(InputError, match="should be"):
        SubmitFile(folder({"a.sub": PLAIN}) / "a.sub", **options)


@pytest.mark.parametrize("home", ["tests/", ""])
def test_paths_in_an_experiment_are_relative_to_it_or_else_to_the_current_folder(folder, monkeypatch, home):
    source = "from chaos import Experiment, workloads\n"
    source += "experiment = Experiment([workloads.SubmitFile('a.sub', copy=['lib'], outputs={'o': 'x'})], [])"
    monkeypatch.chdir(folder({"tests/mine.py": source, f"{home}a.sub": PLAIN}, [f"{home}lib/x"]))
    (planned,) = plan(["tests/mine.py"])
    (replayed,) = from_data(as_data(planned.case)).workloads
    bundle = replayed.bundle(Site("tag", "/there", "/run", []))
    assert (set(bundle.files), bundle.outputs) == ({"a.sub", "lib/x"}, {"o": "x"})
