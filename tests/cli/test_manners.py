"""`init`, `--version`, completion, colour."""

import os
import pty
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.command import COMMAND, ROOT, chaos
from tests.report import made


def test_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    done = chaos("--version")
    assert (done.returncode, done.stdout) == (0, f"htcondor-chaos {version}\n")


def test_init_writes_files_that_plan_and_overwrites_none(tmp_path):
    done = chaos("init", "my site", cwd=tmp_path)
    assert "Next: cd 'my site' && htcondor-chaos run site_outage --pool site" in done.stdout
    site = tmp_path / "my site"
    planned = chaos("run", "site_outage", "--pool", "site", "--dry-run", cwd=site)
    assert (planned.returncode, "kill_node" in planned.stdout) == (0, True), planned.stderr
    (site / "pools/site.toml").write_text("mine")
    assert "Kept pools/site.toml" in chaos("init", cwd=site).stdout
    assert (site / "pools/site.toml").read_text() == "mine"
    assert chaos("init", "pools/site.toml", cwd=site).returncode == 2


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("upg", "upgrade"),
        ("run kill_ex", "kill_execute"),
        ("nightly known_bugs/esc", "known_bugs/escaped_child"),
        ("run baseline --pool ne", "next"),
        ("upgrade --to pools/de", "pools/default.toml"),
    ],
)
def test_bash_completes(line, offered):
    script = """
        eval "$(_HTCONDOR_CHAOS_COMPLETE=source_bash htcondor-chaos)"
        COMP_WORDS=(htcondor-chaos "$@") COMP_CWORD=$#
        _htcondor_chaos_completion htcondor-chaos
        echo "${COMPREPLY[@]}"
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", script, "bash", *line.split()],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == [offered], done.stderr


def on_a_terminal(folder, **variables):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", **variables}
    subprocess.run(
        [*COMMAND, "compare", folder, folder], cwd=ROOT, env=environment, stdout=theirs, check=True
    )
    try:
        return os.read(ours, 10_000).decode()
    finally:
        os.close(ours)
        os.close(theirs)


def test_colour_is_for_terminals_that_want_it(tmp_path):
    made.run(tmp_path, made.case("a", "pass"))
    assert "32mPASS" in on_a_terminal(tmp_path)
    assert "\x1b[1mPASS" in on_a_terminal(tmp_path, NO_COLOR="1")
    assert "\x1b" not in chaos("compare", tmp_path, tmp_path, env={"TERM": "xterm"}).stdout
