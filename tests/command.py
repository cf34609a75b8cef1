"""Runs the real command line."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "chaos"]


def chaos(*words, cwd=ROOT, **options):
    command = [*COMMAND, *map(str, words)]
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, check=False, timeout=3000, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


@dataclass
class Ran:
    status: int
    output: str
    folder: Path
    result: dict

    @property
    def verdicts(self):
        return {case["id"]: case["verdict"] for case in self.result["cases"]}

    def findings(self, severity=None):
        found = (finding for case in self.result["cases"] for finding in case["findings"])
        return {f"{f['check']}/{f['code']}" for f in found if severity in (None, f["severity"])}


def run(folder, *words):
    """`htcondor-chaos run`, one case at a time, since tests already run side by side."""
    done = chaos("run", "--out", folder, "--jobs", 1, *words)
    output = done.stdout + done.stderr
    assert (folder / "result.json").exists(), output
    return Ran(done.returncode, output, folder, json.loads((folder / "result.json").read_text()))
