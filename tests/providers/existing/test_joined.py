"""Remote execute nodes join a manager in Docker, with and without a provider that switches them."""

import json
import shutil
import sys

import pytest

from chaos.pool.power import PowerState
from chaos.providers.docker import labels
from chaos.providers.docker.power import ContainerPower
from tests.command import ROOT
from tests.needs import require
from tests.providers.existing.farm import case_record, until
from tests.providers.existing.outpost import outposts

pytestmark = [pytest.mark.pool, pytest.mark.xdist_group("joined")]


def own_state(host):
    """Its configuration, its tokens, and what the harness keeps on it."""
    listing = "condor_config_val COLLECTOR_HOST; find /etc/condor /var/lib/htcondor-chaos -type f | sort"
    return host.run(["sh", "-c", listing]).text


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
    require(shutil.which("virsh"), "needs virsh (Debian: libvirt-clients)")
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
    with outposts(tmp_path, "on", "off") as site:
        switches = {name: ContainerPower(site.container(name)) for name in site.hosts}
        switches["off"].stop()
        ran = site.run(
            tmp_path / "run", site.pool_file(*map(site.switched, site.hosts)), "kill_execute[vanilla]"
        )
        assert ran.status == 0, ran.output
        assert [(f["kind"], f["confirmed"]) for f in ran.result["cases"][0]["faults"]] == [
            ("kill_node", True)
        ]
        assert [switch.state() for switch in switches.values()] == [PowerState.RUNNING, PowerState.OFF]


@pytest.mark.matrix
def test_the_only_node_is_switched_on_again_once_its_jobs_are_requeued(tmp_path):
    with outposts(tmp_path, "only") as site:
        ran = site.run(tmp_path / "run", site.pool_file(site.switched("only")), "kill_execute[vanilla]")
        assert ran.verdicts == {"kill_execute[vanilla]": "pass"}, ran.output


@pytest.mark.matrix
@pytest.mark.parametrize("journal", ["kept", "lost"])
def test_heal_gives_a_joined_node_back(tmp_path, journal):
    with outposts(tmp_path, "far") as site:
        host, before = site.hosts["far"], own_state(site.hosts["far"])
        pool_file = site.pool_file(site.entries["far"])
        with site.running(tmp_path / "run", pool_file, "baseline[vanilla]", "-p", "duration=600"):
            until(lambda: any(process.tag for process in host.processes()))
        (visit,) = (path.parent for path in tmp_path.glob("state/*/*/visit.json"))
        if journal == "lost":
            shutil.rmtree(visit)
        done = site.chaos("heal", "--pool", pool_file, *(["--run", visit.name] if journal == "lost" else []))
        assert done.returncode == 0, done.stdout + done.stderr
        assert own_state(host) == before and not labels.containers_of(visit.name)


@pytest.mark.matrix
def test_a_kept_pool_can_be_audited_and_down_gives_its_node_back(tmp_path):
    with outposts(tmp_path, "far") as site:
        host, before = site.hosts["far"], own_state(site.hosts["far"])
        pool_file = site.pool_file(site.entries["far"])
        try:
            assert site.chaos("up", "--pool", pool_file, "--yes").returncode == 0
            audited = json.loads(site.chaos("audit", "--pool", pool_file, "--json").stdout)
        finally:
            done = site.chaos("down", "--pool", pool_file)
        assert (audited["verdict"], sorted(audited["nodes"])) == ("pass", ["ap", "cm", "far"]), audited
        assert done.returncode == 0 and own_state(host) == before


@pytest.mark.matrix
def test_a_node_that_is_listed_and_cannot_be_dialled_is_named(tmp_path):
    with outposts(tmp_path, "far") as site:
        # For the access point that is its own loopback, where nothing has the node's port.
        # The node's own daemons reach each other by their private address.
        private = "PRIVATE_NETWORK_NAME = outpost\nPRIVATE_NETWORK_INTERFACE = $(NETWORK_INTERFACE)"
        hidden = site.entries["far"] | {"config": f"TCP_FORWARDING_HOST = 127.0.0.1\n{private}"}
        ran = site.run(tmp_path / "run", site.pool_file(hidden), "baseline[vanilla]")
    assert (ran.status, ran.result["left_behind"]) == (3, []), ran.output
    assert "the access point can't connect to it" in ran.output
