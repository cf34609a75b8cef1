"""Installed into a new virtualenv, it runs from another folder."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.command import ROOT

pytestmark = pytest.mark.xdist_group("packaging")
SOURCES = ("chaos", "pools", "experiments")


def call(*words, cwd=None):
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, capture_output=True, text=True, check=False, timeout=3000
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture
def git_url(tmp_path):
    """Of a new repository, so that uncommitted changes are tested too."""
    repository = tmp_path / "repository"
    for name in SOURCES:
        shutil.copytree(ROOT / name, repository / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@chaos.test", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "-m", "All"]):
        call(*git, *words, cwd=repository)
    return f"git+{repository.as_uri()}"


def test_the_wheel_has_every_file_and_one_top_level_package(wheel):
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = (
        path.relative_to(ROOT) for name in SOURCES for path in (ROOT / name).rglob("*") if path.is_file()
    )
    wanted = {
        str(path) if path.parts[0] == "chaos" else f"chaos/data/{path}"
        for path in files
        if path.suffix != ".pyc"
    }
    assert packed == {*wanted, "chaos/data/docs/known-bugs.md"}  # bug-report quotes it


@pytest.mark.pool
@pytest.mark.parametrize("source", ["wheel", pytest.param("git_url", marks=pytest.mark.matrix)])
def test_an_install_runs_kill_execute(tmp_path, request, source):
    home, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    call(sys.executable, "-m", "venv", "--without-pip", home)
    call(
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        "--no-compile",
        request.getfixturevalue(source),
    )
    elsewhere.mkdir()
    call(home / "bin/htcondor-chaos", "init", cwd=elsewhere)
    call(home / "bin/htcondor-chaos", "run", "kill_execute[vanilla]", cwd=elsewhere)
    (folder,) = elsewhere.glob("runs/*")
    assert json.loads((folder / "result.json").read_text())["verdict"] == "pass"
    assert 'class="fault"' in (folder / "report.html").read_text()
