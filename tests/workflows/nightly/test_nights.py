import shutil
import subprocess

import pytest

from chaos.engine.plan import plan
from chaos.model.errors import InputError
from chaos.workflows.nightly.folders import Nights
from chaos.workflows.nightly.run import Baseline
from tests.command import ROOT
from tests.needs import require
from tests.report import made


@pytest.fixture
def nights(tmp_path):
    nights = Nights(tmp_path, "default")
    with nights.locked():
        yield nights


def test_retention_removes_old_runs_and_nothing_else(nights):
    names = ["20250101-020000", "20250102-020000", "20250103-020000-2", "20250103-020000-10", "keep-me"]
    for name in names:
        made.run(nights.folder / name)
    (nights.folder / "20240101-000000").mkdir()
    made.run(tonight := nights.begin())
    gone = nights.prune(tonight, 2, spare=nights.folder / names[0] / "result.json")
    assert {path.name for path in gone} == {"20250102-020000", "20250103-020000-2"}
    assert (nights.folder / "keep-me").exists()
    assert (nights.folder / "20240101-000000").exists()
    assert (nights.folder / "latest").resolve() == tonight


def test_two_nights_dont_share_a_folder(nights, tmp_path):
    with pytest.raises(InputError, match="another nightly run"), Nights(tmp_path, "default").locked():
        pass


def test_the_baseline_reaches_back_past_what_a_night_couldnt_judge(nights):
    dag, parallel, vanilla = "baseline[dag]", "baseline[parallel]", "baseline[vanilla]"
    made.run(nights.folder / "20250101-020000", made.case(vanilla, "fail"), made.case(parallel, "pass"))
    made.run(
        nights.folder / "20250102-020000", made.case(vanilla, "pass"), made.case(parallel, "inconclusive")
    )
    made.run(nights.folder / "20250103-020000")
    (nights.folder / "20250103-020000/result.json").write_text("{")
    warnings = []
    baseline = Baseline.of(nights.runs(), warnings.append)
    assert (baseline.name, len(warnings)) == ("20250102-020000", 1)
    assert {name: str(side) for name, side in baseline.sides.items()} == {vanilla: "pass", parallel: "pass"}
    assert [case.id for case in baseline.in_turn(plan(["baseline"]))] == [dag, parallel, vanilla]


@pytest.mark.matrix
def test_actionlint_accepts_the_workflow():
    require(shutil.which("actionlint"), "actionlint isn't installed")
    workflows = list(ROOT.glob(".github/workflows/*.yml"))
    done = subprocess.run(["actionlint", *workflows], capture_output=True, text=True, check=False)
    assert (bool(workflows), done.returncode, done.stdout) == (True, 0, "")
