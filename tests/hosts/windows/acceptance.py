"""python -m tests.hosts.windows.acceptance POOL [--no-reboot] [OPTION...]: for a real Windows node.

Each trigger must fail its own check, and each other case must pass. The options are those of
`htcondor-chaos run`, except for --out. --no-reboot leaves out the two cases that reboot the node.
"""

import json
import subprocess
import sys

from chaos.engine.runner import new_run_folder
from tests.command import COMMAND
from tests.hosts.windows.archive import pack

# Only what a probe or a job saw counts. A line in StarterLog would be there even if the probe were blind.
_ABANDONED = ("profiles/profile_abandoned",)
_ABANDONED_OR_USED_AGAIN = (*_ABANDONED, "profiles/profile_inherited")
MUST_FIND = {
    "windows/abandoned_profile[trigger]": _ABANDONED,
    "windows/abandoned_profile[control]": (),
    "windows/killed_starter_profile[trigger]": _ABANDONED_OR_USED_AGAIN,
    "windows/killed_starter_profile[control]": (),
    "windows/reboot_execute[trigger]": _ABANDONED_OR_USED_AGAIN,
    "windows/reboot_execute[control]": (),
    "windows/reboot_execute[service]": (),
    "windows/suspend_lost_family[trigger]": ("processes/stopped_process_left",),
    "windows/suspend_lost_family[control]": (),
}
"""Each case, and the findings of which it must fail with one. With none, it must pass."""
REBOOTING = ("windows/reboot_execute[trigger]", "windows/reboot_execute[control]")
_BAD_INPUT = 2


def _objection(case):
    wanted, verdict = MUST_FIND[case["id"]], case["verdict"]
    errors = sorted({f"{f['check']}/{f['code']}" for f in case["findings"] if f["severity"] == "error"})
    came = f"{verdict} ({', '.join(errors)})" if errors else verdict
    if not wanted:
        return None if verdict == "pass" else f"must pass, and its verdict is {came}"
    if verdict != "fail" or not set(wanted) & set(errors):
        return f"must fail with {' or '.join(wanted)}, and its verdict is {came}"
    if any(finding["inconclusive"] for finding in case["findings"]):
        return "failed, but a fault or a probe missed"
    return None


def objections(result, due):
    """`due` are the cases that have to be there."""
    ran = {case["id"] for case in result["cases"]}
    if not ran:
        yield "no case was run"
    yield from (f"{name}: wasn't run" for name in due if ran and name not in ran)
    yield from (f"{case['id']}: {why}" for case in result["cases"] if (why := _objection(case)))
    yield from (f"left behind: {what}" for what in result["left_behind"])


def _run(command):
    """Its status, and what it wrote to standard error, which is shown as it comes."""
    said = b""
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run:
        while block := run.stderr.read1():
            sys.stderr.buffer.write(block)
            sys.stderr.flush()
            said += block
    return run.returncode, said.decode(errors="replace")


def main(pool, *options):
    cases = [name for name in MUST_FIND if name not in REBOOTING or "--no-reboot" not in options]
    options = [option for option in options if option != "--no-reboot"]
    folder = new_run_folder("windows")
    status, said = _run([*COMMAND, "run", *cases, "--pool", pool, *options, "--out", folder])
    file = folder / "result.json"
    if not file.exists() and status in (0, _BAD_INPUT):  # nothing was to be run, and it has said why
        folder.rmdir()
        return status
    result = json.loads(file.read_text()) if file.exists() else {"cases": [], "left_behind": []}
    sharded = any(option.startswith("--shard") for option in options)
    if found := list(objections(result, () if sharded else cases)):
        verdict = "\n  ".join(["The harness is not accepted on this pool.", *found])
        print(f"\n{verdict}\nAsking the nodes about themselves.", flush=True)
        archive = pack(folder, pool, f"{verdict}\n\nThe run exited with status {status}.\n{said}")
        print(f"All that is needed to mend it is in {archive}. Read it before you send it.")
        return 1
    print("\nThe harness is accepted on this pool.")
    if untried := [name for name in MUST_FIND if name not in {case["id"] for case in result["cases"]}]:
        print("That says nothing of the cases that were left out:", *untried, sep="\n  ")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
