"""The reports of a real pool."""

from xml.etree import ElementTree

import pytest

from tests.command import run

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("chromium")]

# The fault writes the pool's real secrets to a file outside the run, so that the test knows what to look for.
EXPERIMENT = r'''
import re
from dataclasses import dataclass
from pathlib import Path

from chaos import Experiment, faults, when, workloads

TEXT = """<script>document.title='owned'</script> \\"quoted\\" & ]]> \x1b[31m\x01"""
REASON = f'strcat("{TEXT} https:", "//me:hunter", "2@chaos.test")'


@dataclass(frozen=True)
class Restart(faults.KillDaemon):
    def inject(self, target):
        host = target.pool.submit_node.host
        queue = host.read("/var/spool/condor/job_queue.log")
        claims = re.findall(rb'ClaimId "[^\n]*\]([0-9a-f]{16,})"', queue)
        assert claims
        key = host.read("/etc/htcondor-chaos/keys/POOL")
        Path(__file__).with_name("secrets").write_bytes(b"\n".join([key, *claims]))
        super().inject(target)


job = workloads.Vanilla(jobs=1, submit={"on_exit_hold": "true", "on_exit_hold_reason": REASON})
# A shadow that reconnects logs the whole claim id.
restart = Restart("schedd", when=when.jobs_settled(), until=when.victims_reconnected())
experiment = Experiment([job], [restart])
'''


def test_a_hostile_hold_reason_stays_text_and_no_secret_is_kept(visit, tmp_path):
    (tmp_path / "hostile.py").write_text(EXPERIMENT)
    config = "SITE_PASSWORD = swordfish\nSITE_URL = https://me:swordfish@chaos.test"
    (tmp_path / "pool.toml").write_text(f'extends = "default"\nconfig.all = """{config}"""')
    ran = run(tmp_path / "run", tmp_path / "hostile.py", "--pool", tmp_path / "pool.toml")
    assert (ran.status, ran.findings("error")) == (1, {"jobs/held"}), ran.output

    wanted = "<script>document.title='owned'</script> \"quoted\" & ]]>"
    assert wanted in ElementTree.parse(ran.folder / "junit.xml").find(".//failure").get("message")
    assert "\x1b[31m\x01" in (ran.folder / "hostile-vanilla/jobs/vanilla/events.log").read_text()
    page = visit(ran.folder)
    assert wanted in page.locator(".finding.error .said").inner_text()
    assert wanted in page.locator(".slot .held").get_attribute("title")
    assert (page.locator("script").count(), "owned" in page.title()) == (1, False)
    assert "the schedd started" in page.locator("[data-node=ap] .restart").first.get_attribute("title")

    secrets = [*(tmp_path / "secrets").read_bytes().split(), b"swordfish", b"hunter2"]
    files = [path for path in ran.folder.rglob("*") if path.is_file()]
    assert [(path, secret) for path in files for secret in secrets if secret in path.read_bytes()] == []
