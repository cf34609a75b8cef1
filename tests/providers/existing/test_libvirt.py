import json
import shutil
import sys
from pathlib import Path

import pytest

from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.pool.power import PowerState
from chaos.providers.existing.libvirt import LibvirtMachine, LibvirtSettings, _address_in
from tests.needs import require

HERE = Path(__file__).parent


@pytest.fixture
def history(tmp_path):
    require(shutil.which("virsh"), "needs virsh (Debian: libvirt-clients)")
    (tmp_path / "history").write_text("snapshot-create-as 'win 10' clean")
    return tmp_path / "history"


@pytest.fixture
def machine(history):
    virsh = (sys.executable, str(HERE / "virsh_replay.py"), str(history))
    usual = {"domain": "win 10", "uri": f"test://{HERE}/node.xml", "snapshot": "clean", "virsh": virsh}
    return lambda **changes: LibvirtMachine("win1", LibvirtSettings(**usual | changes))


def test_each_switch_takes_effect_and_a_repeat_does_nothing(machine, history):
    vm, on, off, paused = machine(), PowerState.RUNNING, PowerState.OFF, PowerState.PAUSED
    for switch, state in ((vm.start, on), (vm.kill, off), (vm.start, on), (vm.pause, paused), (vm.stop, off)):
        switch()
        switch()
        assert vm.state() is state
    verbs = [line.split()[0] for line in history.read_text().splitlines()[1:]]
    assert verbs == ["start", "destroy", "start", "suspend", "resume", "shutdown"]


def test_it_is_reverted_started_and_found(machine):
    vm = machine()
    vm.start()
    vm.revert()
    with pytest.raises(PoolError, match="switched off"):
        vm.address()
    vm.start()
    assert vm.address().startswith("127.0.0.")


def test_mistakes_are_named(machine):
    with pytest.raises(PoolError, match="failed to get domain 'other'"):
        machine(domain="other").state()
    with pytest.raises(PoolError, match="dirty"):
        machine(snapshot="dirty").revert()
    with pytest.raises(Unsupported, match="no snapshot"):
        machine(snapshot=None).revert()
    with pytest.raises(InputError, match="libvirt-clients"):
        machine(virsh=("no-such-virsh",))


def test_the_guests_own_and_made_up_addresses_are_passed_over():
    synthetic = """ Loopback Pseudo-Interface 1    ipv4  127.0.0.1/8
 Ethernet 2  52:54:00:00:00:01  ipv6  fe80::1%4/64
 -           -                  ipv4  169.254.3.4/16
"""
    assert _address_in(synthetic) is None
    assert _address_in(synthetic + " - - ipv4 127.0.0.11/24") == "127.0.0.11"


@pytest.mark.parametrize(
    ("domain", "switch", "state"),
    [
        ({"state": "crashed"}, "start", PowerState.RUNNING),
        ({"state": "running", "deaf": 2}, "stop", PowerState.OFF),
    ],
    ids=["a reset leaves a crashed domain paused", "the guest ignores the power button"],
)
def test_it_insists_where_one_command_is_not_enough(tmp_path, domain, switch, state):
    (file := tmp_path / "domain.json").write_text(json.dumps(domain))
    virsh = (sys.executable, str(HERE / "virsh_qemu.py"), str(file))
    vm = LibvirtMachine("win1", LibvirtSettings("win", virsh=virsh, timeout=30))
    getattr(vm, switch)()
    assert vm.state() is state


@pytest.mark.parametrize(
    ("forward", "closed"),
    [("", True), ("<forward/>", True), ('<forward mode="nat"/>', True), ('<forward mode="open"/>', False)],
)
def test_a_network_that_turns_the_containers_away_is_named(machine, tmp_path, forward, closed):
    (node := tmp_path / "node.xml").write_text(
        (HERE / "node.xml").read_text().replace("<bridge", f"{forward}<bridge")
    )
    assert machine(uri=f"test://{node}").closed_networks() == ["loopback"] * closed
