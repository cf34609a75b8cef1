"""Remote execute nodes join a manager in Docker, with and without a provider that switches them."""

import json
import shutil
import sys

import pytest

from chaos.pool.docker import labels
from chaos.pool.docker.power import ContainerPower
from chaos.pool.power import PowerState
from tests.command import ROOT
from tests.existing.farm import until
from tests.existing.outpost import outposts

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("joined")]


def own_state(host):
    """Its configuration, its tokens, and what the harness keeps on it."""
    listing = "condor_config_val COLLECTOR_HOST; find /etc/condor /var/lib/htcondor-chaos -type f | sort"
    return host.run(["sh", "-c", listing]).text


def case_record(ran):
    return json.loads((ran.folder / ran.result["cases"][0]["evidence"] / "case.json").read_text())


def test_jobs_complete_on_a_joined_node_which_is_then_put_back(tmp_path):
    with outposts(tmp_path, "far") as site:
        host, before = site.hosts["far"], own_state(site.hosts["far"])
        pool_file = site.pool_file(site.entries["far"])
        ran = site.run(tmp_path / "run", pool_file, "baseline[vanilla]", "kill_execute[vanilla]")
        assert ran.verdicts == {"baseline[vanilla]": "pass", "kill_execute[vanilla]": "skipped"}, ran.output
        record = case_record(ran)
        assert [(one["node"], one["completed"]) for one in record["attempts"]].count(("far", True)) >= 4
        assert ran.status == 0 and not labels.containers_of(record["tag"])
        assert own_state(host) == before
        until(lambda: any(process.name == "condor_startd" for process in host.processes()))
        written = (path.read_bytes() for path in ran.folder.rglob("*") if path.is_file())
        assert not any(b"eyJhbGci" in data for data in written), "a token is in the evidence"


@pytest.mark.matrix
def test_libvirt_reverts_starts_finds_and_stops_a_vm(tmp_path):
    if not shutil.which("virsh"):
        pytest.skip("needs virsh (Debian: libvirt-clients)")
    providers, history = ROOT / "tests/providers", tmp_path / "history"
    history.write_text("snapshot-create-as 'win 10' clean")
    vm = {
        "domain": "win 10",
        "uri": f"test://{providers}/node.xml",
        "snapshot": "clean",
        "virsh": [sys.executable, str(providers / "virsh_replay.py"), str(history)],
    }
    with outposts(tmp_path, "vm") as site:
        entry = {key: value for key, value in site.entries["vm"].items() if key != "address"}
        ran = site.run(tmp_path / "run", site.pool_file(entry | {"libvirt": vm}), "baseline[vanilla]")
    assert ran.status == 0, ran.output
    verbs = [line.split()[0] for line in history.read_text().splitlines()[1:]]
    assert verbs == ["snapshot-revert", "start", "shutdown"]


@pytest.mark.matrix
def test_killing_a_remote_node_is_its_providers_power_off(tmp_path):
    def switched(name):
        container = site.container(name)
        state = ["docker", "inspect", "--format", "{{if .State.Running}}running{{else}}off{{end}}", container]
        verbs = {"up": "start", "down": "stop", "kill": "kill"}
        commands = {key: ["docker", verb, container] for key, verb in verbs.items()}
        return site.entries[name] | {"command": commands | {"state": state}}

    with outposts(tmp_path, "on", "off") as site:
        switches = {name: ContainerPower(site.container(name)) for name in site.hosts}
        switches["off"].stop()
        ran = site.run(tmp_path / "run", site.pool_file(*map(switched, site.hosts)), "kill_execute[vanilla]")
        assert ran.status == 0, ran.output
        assert [(f["kind"], f["confirmed"]) for f in ran.result["cases"][0]["faults"]] == [("kill_node", True)]
        assert [switch.state() for switch in switches.values()] == [PowerState.RUNNING, PowerState.OFF]
