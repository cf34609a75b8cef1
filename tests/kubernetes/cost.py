"""What a pool costs the harness and the API server: python -m tests.kubernetes.cost FOLDER

FOLDER is that of a standing test cluster. docs/how-to/run-on-kubernetes.md has the figures.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.command import COMMAND
from tests.kubernetes.cluster import Cluster

CASES, AT_ONCE, IDLE_SECONDS = 4, 2, 5


def api_server(cluster):
    """Its CPU seconds and requests so far, and the time."""
    metrics = cluster.kubectl("get", "--raw", "/metrics")

    def total(pattern):
        return sum(map(float, re.findall(rf"(?m)^{pattern} (\S+)$", metrics)))

    return total("process_cpu_seconds_total"), total(r"apiserver_request_total\{.*\}"), time.monotonic()


def own_seconds(pid):
    """Without its children's."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def children(pid):
    """The private megabytes and the sockets of each."""
    for child in (
        one for path in Path(f"/proc/{pid}/task").glob("*/children") for one in path.read_text().split()
    ):
        sizes = re.findall(r"Private_\w+: +(\d+)", Path(f"/proc/{child}/smaps_rollup").read_text())
        sockets = sum(os.readlink(file).startswith("socket") for file in Path(f"/proc/{child}/fd").iterdir())
        yield sum(map(int, sizes)) / 1000, sockets


def main(cluster, folder):
    quiet = api_server(cluster)
    time.sleep(IDLE_SECONDS)
    words = ["run", "kill_starter[vanilla]", "--pool", cluster.pool_file(), "--out", folder, "--clock", "5"]
    before = api_server(cluster)
    harness = subprocess.Popen([*COMMAND, *words, "--repeat", str(CASES), "--jobs", str(AT_ONCE)])
    seen, parent = [], []
    while not (ended := os.wait4(harness.pid, os.WNOHANG))[0]:
        try:
            if now := list(children(harness.pid)):
                seen += now
                parent.append(own_seconds(harness.pid))
        except OSError:
            pass  # a case has just ended
        time.sleep(1)
    after, usage = api_server(cluster), ended[2]
    idle = (after[2] - before[2]) / (before[2] - quiet[2])
    cpu, requests = ((after[n] - before[n] - idle * (before[n] - quiet[n])) / CASES for n in (0, 1))
    cases = json.loads(Path(folder, "result.json").read_text())["cases"]
    print(f"Each of {CASES} cases, {AT_ONCE} at once, at a load of {os.getloadavg()[0]:.0f}:")
    print(f"  wall time           {sum(case['wall_seconds'] for case in cases) / CASES:.1f} s")
    print(f"  its own process     {(usage.ru_utime + usage.ru_stime - parent[-1]) / CASES:.2f} CPU s")
    print(f"                      {max(size for size, _ in seen):.0f} MB, {max(n for _, n in seen)} sockets")
    print(f"  the first process   {(parent[-1] - parent[0]) / CASES:.3f} CPU s")
    print(f"  the API server      {cpu:.2f} CPU s, {requests:.0f} requests")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Cluster.standing(sys.argv[1]), scratch)
