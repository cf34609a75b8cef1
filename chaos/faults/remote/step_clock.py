"""Sets one fault's share of the node's skew, and writes down how long each log was at that moment.

step_clock.py SKEW_FILE STEPS_FILE NAME SECONDS [EVIDENCE_FOLDER=FOLDER]...
"""

import contextlib
import fcntl
import glob
import json
import os
import struct
import sys
import time
from typing import Dict

LARGEST_LOG = 64 << 20


def sizes(files: Dict[str, str]) -> Dict[str, int]:
    found = {}
    for name, path in files.items():
        with contextlib.suppress(OSError):  # it was rotated meanwhile
            found[name] = os.path.getsize(path)
    return found


def lines(path: str, size: int) -> int:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(min(size, LARGEST_LOG)).count(b"\n")
    return 0


def main() -> None:
    skew_file, steps_file, fault, seconds = sys.argv[1:5]
    files = {
        "{}/{}".format(kept, os.path.relpath(path, folder)): path
        for kept, _, folder in (pair.partition("=") for pair in sys.argv[5:])
        for path in glob.glob(glob.escape(folder) + "/**", recursive=True)
        if os.path.isfile(path)
        and ("Log" in os.path.basename(path) or path.endswith((".log", ".dagman.out")))
    }
    with open(steps_file, "a+") as steps, open(skew_file, "r+b", buffering=0) as skew:
        fcntl.flock(steps, fcntl.LOCK_EX)
        steps.seek(0)
        shares = {step["fault"]: step["share"] for step in map(json.loads, steps)}
        if shares.get(fault, 0) == int(seconds):
            return
        shares[fault] = int(seconds)
        before = sizes(files)
        skew.write(struct.pack("q", sum(shares.values())))
        step = {"fault": fault, "share": int(seconds), "time": time.time(), "ahead": sum(shares.values())}
        marks = {
            name: [lines(files[name], before.get(name, 0)), lines(files[name], size)]
            for name, size in sizes(files).items()
        }
        steps.write(json.dumps(dict(step, lines=marks)) + "\n")


if __name__ == "__main__":
    main()
