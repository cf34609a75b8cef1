"""python -m tests.hosts.windows.acceptance POOL [OPTION...]: the acceptance run, for a real Windows node.

It judges the harness, not HTCondor: every control must pass, and every other case must land its faults and
reach a verdict. The options are those of `htcondor-chaos run`, except for --out.
"""

import json
import subprocess
import sys

from chaos.engine.runner import new_run_folder
from tests.command import COMMAND


def objections(result):
    for case in result["cases"]:
        if case["verdict"] not in (("pass",) if case["id"].endswith("[control]") else ("pass", "fail")):
            yield f"{case['id']}: {case['verdict']}"
        elif any(finding["inconclusive"] for finding in case["findings"]):
            yield f"{case['id']}: failed, but a fault or a probe missed"
    yield from (f"left behind: {what}" for what in result["left_behind"])


def main(pool, *options):
    folder = new_run_folder("windows")
    command = [*COMMAND, "run", "windows", "--pool", pool, *options, "--out", folder]
    status = subprocess.run(command, check=False).returncode
    if not (folder / "result.json").exists():
        folder.rmdir()
        return status
    found = list(objections(json.loads((folder / "result.json").read_text())))
    print(f"\nThe harness is {'not accepted' if found else 'accepted'} on this pool.", *found, sep="\n  ")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
