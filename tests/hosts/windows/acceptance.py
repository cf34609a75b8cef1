"""python -m tests.hosts.windows.acceptance POOL [OPTION...]: the acceptance run, for a real Windows node.

It judges the harness, not HTCondor. Each case that leaks nothing must pass, the one whose profile the harness
itself holds must fail `profiles`, and every other must land its faults and reach a verdict. The options are
those of `htcondor-chaos run`, except for --out.
"""

import json
import subprocess
import sys

from chaos.engine.runner import new_run_folder
from tests.command import COMMAND

MUST_PASS = ("[control]", "[service]")
MUST_LEAK = "windows/abandoned_profile[trigger]"


def _objection(case):
    errors = {finding["check"] for finding in case["findings"] if finding["severity"] == "error"}
    if case["verdict"] not in (("pass",) if case["id"].endswith(MUST_PASS) else ("pass", "fail")):
        return case["verdict"]
    if any(finding["inconclusive"] for finding in case["findings"]):
        return "failed, but a fault or a probe missed"
    if case["id"] == MUST_LEAK and not (case["verdict"] == "fail" and "profiles" in errors):
        return "the profile that was held wasn't found"
    return None


def objections(result):
    if not result["cases"]:
        yield "no case was run"
    yield from (f"{case['id']}: {why}" for case in result["cases"] if (why := _objection(case)))
    yield from (f"left behind: {what}" for what in result["left_behind"])


def main(pool, *options):
    folder = new_run_folder("windows")
    command = [*COMMAND, "run", "windows", "--pool", pool, *options, "--out", folder]
    status = subprocess.run(command, check=False).returncode
    if not (folder / "result.json").exists():
        folder.rmdir()
        return status
    result = json.loads((folder / "result.json").read_text())
    found = list(objections(result))
    print(f"\nThe harness is {'not accepted' if found else 'accepted'} on this pool.", *found, sep="\n  ")
    if all(case["id"] != MUST_LEAK for case in result["cases"]):
        print(f"That is for this shard alone. Only {MUST_LEAK} shows that a leak would be found.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
