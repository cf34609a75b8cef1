#!/usr/bin/env python3
"""job.py, after `checkpoints=N` steps. Each step ends the process, and the starter stores its checkpoint.

The record's `resumed` is the number of steps that this run found done.
"""

import hashlib
import os
import sys

import job

SAVED = 85
CHECKPOINT = "checkpoint"
BEGINNING = "resumed"  # no part of the checkpoint, so each run writes its own


def text_of(step: int) -> str:
    _, task, _, seed = sys.argv[1:5]
    return "{} {}\n".format(step, hashlib.sha256("{}:{}:{}".format(seed, task, step).encode()).hexdigest())


def steps_done() -> int:
    if not os.path.exists(CHECKPOINT):
        return 0
    with open(CHECKPOINT, errors="replace") as file:
        text = file.read()
    step = text.partition(" ")[0]
    if not step.isdigit() or text != text_of(int(step)):
        sys.exit("the checkpoint is damaged, or another job's: {!r}".format(text[:100]))
    return int(step)


def main() -> int:
    done = steps_done()
    if not os.path.exists(BEGINNING):
        with open(BEGINNING, "w") as file:
            file.write(str(done))
    if done < int(dict(word.split("=", 1) for word in sys.argv[5:])["checkpoints"]):
        with open(CHECKPOINT, "w") as file:
            file.write(text_of(done + 1))
        return SAVED
    with open(BEGINNING) as file:
        return int(job.main(resumed=int(file.read())))


if __name__ == "__main__":
    sys.exit(main())
