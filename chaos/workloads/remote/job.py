#!/usr/bin/env python3
"""The harness's job: holds at the gate, keeps its own record of the attempt, and returns a token.

    job.py FOLDER TASK JOB SEED [gate=1] [seconds=0] [input=FILE] [output=BYTES] [status=0] [try=N] [flaky=N]

FOLDER is the run's folder on this node. The gate is open once FOLDER/gate or FOLDER/gate-JOB exists, unless
FOLDER/stay-JOB does. Opening and closing the FIFO FOLDER/bell wakes every job.
The record is FOLDER/attempts/NAME, and FOLDER/orders/NAME lists the kinds of all children that it is to have.
The token, the last line of standard output, is the SHA-256 of "SEED:TASK:" and the input.
"""

import hashlib
import json
import os
import pwd
import select
import signal
import sys
import time

BEAT = 0.5
SLOW_BEAT = 20.0
ALERT = 90.0  # for this long after its start or the bell, a job keeps the quick beat
LATE = 2.5  # a beat that is later than this means that the job was frozen
LIFETIME = 12 * 3600  # in real seconds; nothing of ours outlives a harness that never came back
PLANNED_FAILURE = 75


def real_seconds() -> float:
    return time.clock_gettime(time.CLOCK_MONOTONIC_RAW)


class Bell:
    """Without the FIFO, the job is always alert."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, "bell")
        self.files = self.listen()
        self.rang = time.time()

    def listen(self) -> "list[int]":
        return [os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)] if os.path.exists(self.path) else []

    def wait(self, most: float) -> float:
        """Until the next beat or the bell. Returns the longest that this should have taken."""
        seconds = min(most, SLOW_BEAT if self.files and time.time() - self.rang > ALERT else BEAT)
        for file in select.select(self.files, [], [], seconds)[0]:
            os.close(file)  # only a new reader waits for the next writer
            self.files, self.rang = self.listen(), time.time()
        return seconds


def linger(kind: str, folder: str) -> None:
    if kind == "ignoring_sigterm":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if kind == "holding_files":
        os.open("held-open", os.O_CREAT | os.O_RDWR)
    born = real_seconds()
    while os.path.isdir(folder) and real_seconds() - born < LIFETIME:
        time.sleep(5)


def start_child(kind: str, folder: str) -> int:
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            if kind in ("detached", "double_forked"):
                os.setsid()
            if kind == "double_forked" and os.fork():
                os._exit(0)
            os.write(writer, str(os.getpid()).encode())
            linger(kind, folder)
        finally:
            os._exit(0)
    if kind == "double_forked":
        os.waitpid(pid, 0)
    os.close(writer)
    with os.fdopen(reader, "rb", buffering=0) as pipe:
        return int(pipe.read(32))


def account() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # SOFT_UID_DOMAIN
        return str(os.getuid())


class Attempt:
    def __init__(self, folder: str, task: str, job: str, **facts: object) -> None:
        now = time.time()
        name = "{}-{}-{}".format(task, os.getpid(), int(now * 1000))
        self.folder = folder
        self.bell = Bell(folder)
        self.orders = os.path.join(folder, "orders", name)
        self.file = os.open(os.path.join(folder, "attempts", name), os.O_CREAT | os.O_WRONLY, 0o644)
        self.alive = [[now, now]]
        self.children = []  # type: list[dict[str, object]]
        self.record = {"name": name, "task": task, "job": job, "pid": os.getpid(), "completed": False}
        self.record.update(facts, account=account())
        self.beat()

    def rest(self, most: float = SLOW_BEAT) -> float:
        """Until the next beat. Returns the seconds that count as work, which a frozen job doesn't do."""
        began = time.time()
        planned = self.bell.wait(most)
        self.beat(planned)
        return min(planned, time.time() - began)

    def beat(self, rested: float = BEAT) -> None:
        now = round(time.time(), 2)
        if now - self.alive[-1][1] > rested + LATE:
            self.alive.append([now, now])
        self.alive[-1][1] = now
        if os.path.exists(self.orders):
            with open(self.orders) as orders:
                for kind in orders.read().split()[len(self.children) :]:
                    self.children.append({"kind": kind, "pid": start_child(kind, self.folder)})
        # One write that never shrinks the file, so a kill at any moment leaves a whole record.
        text = json.dumps(dict(self.record, alive=self.alive, children=self.children))
        os.pwrite(self.file, (text + " " * 32).encode(), 0)


def main(**facts: object) -> int:
    """`facts` go into the record."""
    folder, task, job, seed = sys.argv[1:5]
    options = dict(word.split("=", 1) for word in sys.argv[5:])
    if int(options.get("try", 0)) < int(options.get("flaky", 0)):
        return PLANNED_FAILURE
    attempt = Attempt(folder, task, job, **facts)
    born = real_seconds()
    gates = [os.path.join(folder, name) for name in ("gate", "gate-" + job)]
    stay = os.path.join(folder, "stay-" + job)
    while options.get("gate") == "1" and (not any(map(os.path.exists, gates)) or os.path.exists(stay)):
        if not os.path.isdir(folder) or real_seconds() - born > LIFETIME:
            sys.exit("the gate never opened")
        attempt.rest()
    left = float(options.get("seconds", 0))
    while left > 0:
        left -= attempt.rest(left)

    token = hashlib.sha256("{}:{}:".format(seed, task).encode())
    if options.get("input"):
        with open(options["input"], "rb") as source:
            for block in iter(lambda: source.read(1 << 20), b""):
                token.update(block)
    padding = int(options.get("output", 0))
    for done in range(0, padding, 1 << 20):
        sys.stdout.write("." * min(1 << 20, padding - done))
    print("\n" + token.hexdigest(), flush=True)
    attempt.record["completed"] = True
    attempt.beat()
    return int(options.get("status", 0))


if __name__ == "__main__":
    sys.exit(main())
