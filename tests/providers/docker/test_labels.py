"""Whose pool `heal` may take."""

import json
import os
import subprocess
import sys

from chaos.providers.docker.labels import Labelled
from tests.command import ROOT

HARNESS = """
import json
from chaos.providers.docker.labels import labels_for
print(json.dumps(labels_for("r0", "default")), flush=True)
input()
"""


def test_a_pool_is_abandoned_only_once_its_harness_is_dead_even_without_its_lock_file(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", HARNESS], cwd=ROOT, env=environment, **pipes) as harness:
        pool = Labelled(json.loads(harness.stdout.readline()))
        (lock,) = tmp_path.iterdir()
        lock.unlink()
        assert not pool.abandoned
        harness.kill()
    assert pool.abandoned
