"""Whatever goes wrong in the harness, the pool is torn down, the reports are written, and it is no `fail`."""

import json
import os
import pty
import resource
import signal
import subprocess

import pytest

from tests.command import COMMAND, ROOT, chaos
from tests.providers.docker.engine import records, still_in_docker

pytestmark = pytest.mark.pool

BROKEN_FAULTS = """
    import sys
    from dataclasses import dataclass

    @dataclass(frozen=True)
    class Sound(faults.Fault):
        kind = "sound"

        def inject(self, target): ...

        def confirm(self, target):
            return "done"

    def broken(hook, does=lambda self, *given: {}["misspelt"]):
        return Case([workloads.Vanilla(1)], [type("Broken", (Sound,), {hook: does})()])
"""


def ended_in_order(folder):
    assert not still_in_docker(folder)
    assert (folder / "report.html").stat().st_size
    assert b"<failure" not in (folder / "junit.xml").read_bytes()
    return json.loads((folder / "result.json").read_text())


def test_a_bug_in_one_fault_leaves_no_other_in_effect_and_the_next_case_runs(run_source):
    ran = run_source(f"""{BROKEN_FAULTS}
    pause = faults.PauseNode(until=when.after(3000))
    both = Case([workloads.Vanilla(4)], [pause, *broken("recovered").steps])
    experiment = Experiment(cases={{"a": both, "b": Case([workloads.Vanilla(1)])}})
    """)
    assert (ran.status, list(ran.verdicts.values())) == (3, ["inconclusive", "pass"]), ran.output
    assert "KeyError: 'misspelt', in <lambda> (trial.py:" in ran.output
    assert [fault["undone"] for fault in records(ran.folder)[0]["faults"]] == [True, False]
    ended_in_order(ran.folder)


@pytest.mark.matrix
@pytest.mark.parametrize(
    "case",
    [
        *(
            f"broken('{hook}')"
            for hook in ("require", "aim", "undo", "inject", "confirm", "excuses", "restarts")
        ),
        "broken('inject', lambda self, target: sys.exit(1))",
        "broken('excuses', lambda self, target: ['rerun'])",
        "broken('excuses', lambda self, target: [1 / 0] if target.end else [])",
        "Case([workloads.Vanilla(1)], [Sound(until=Late())])",
    ],
)
def test_a_bug_in_any_hook_is_inconclusive(run_source, case):
    ran = run_source(f"""{BROKEN_FAULTS}
    @dataclass(frozen=True)
    class Late(when.Trigger):
        def holds(self, situation, wait):
            return situation.misspelt

        def __str__(self):
            return "late"

    experiment = Experiment(cases={{"a": {case}}})
    """)
    assert (ran.status, "crashed" in ran.output) == (3, True), ran.output
    assert not ran.findings("error")
    ended_in_order(ran.folder)


def start(folder, **streams):
    words = ["run", "pause_execute[vanilla]", "--jobs", "1", "--out", folder]
    return subprocess.Popen([*COMMAND, *words], cwd=ROOT, stderr=subprocess.PIPE, text=True, **streams)


def stopped_in_order(process, folder):
    said = process.stderr.read()
    process.stderr.close()
    assert (process.wait(), "Traceback" in said) == (3, False), said
    assert "standard output can't be written" in said
    assert ended_in_order(folder)["interrupted"]


@pytest.mark.parametrize("interrupt", [False, pytest.param(True, marks=pytest.mark.matrix)])
def test_the_reader_of_a_pipe_goes_away(tmp_path, interrupt):
    """As with `run | head -1`, and with Ctrl-C on `run | tee`."""
    process = start(tmp_path, stdout=subprocess.PIPE)
    next(line for line in process.stdout if ("inject:" if interrupt else "ready:") in line)
    process.stdout.close()
    if interrupt:
        process.send_signal(signal.SIGINT)
    stopped_in_order(process, tmp_path)


@pytest.mark.matrix
def test_standard_output_is_on_a_full_disk(tmp_path):
    with open("/dev/full", "wb") as full:
        stopped_in_order(start(tmp_path, stdout=full), tmp_path)


@pytest.mark.matrix
def test_the_terminal_hangs_up(tmp_path):
    ours, theirs = pty.openpty()
    process = start(tmp_path, stdout=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    while b"pause_node" not in os.read(ours, 65536):
        pass
    os.close(ours)
    process.send_signal(signal.SIGHUP)
    stopped_in_order(process, tmp_path)


@pytest.mark.matrix
@pytest.mark.parametrize("hook", ["inject", "recovered"])
def test_the_output_disk_fills_up(run_source, hook):
    ran = run_source(f"""{BROKEN_FAULTS}
    import resource

    def fill(self, target):
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))
        target.pool.submit_node.host.write("/var/log/condor/ToolLog", b"more\\n" * 20_000)
        return True

    experiment = Experiment(cases={{"a": broken("{hook}", fill)}})
    """)
    assert (ran.status, "The evidence can't be written" in ran.output) == (3, True), ran.output
    ended_in_order(ran.folder)
    assert chaos("check", ran.folder).returncode == 3


@pytest.mark.matrix
def test_with_no_room_at_all_no_pool_starts(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    done = chaos("run", "baseline[vanilla]", "--out", tmp_path, preexec_fn=limit)
    assert (done.returncode, "result.json: can't be written" in done.stderr) == (3, True), done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.matrix
def test_a_fault_that_something_else_ends_early_rules_out_a_pass(run_source):
    ran = run_source("""
    class Revived(faults.KeepDown):
        def confirm(self, target):
            if effect := super().confirm(target):
                target.run("condor_on", "-daemon", "startd")
            return effect

    experiment = Experiment([workloads.Vanilla(1)], [Revived("startd", until=when.after(30))])
    """)
    assert ran.status == 3 and "ended before its time: something else started the startd" in ran.output
