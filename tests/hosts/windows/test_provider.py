"""What the provider for existing pools does differently for a Windows host."""

import json
import sys
from types import SimpleNamespace

import pytest

from chaos import faults
from chaos.faults.base import Target
from chaos.pool.journal import Journal, carry_out
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.setup import set_up
from chaos.providers.existing.spec import HostSpec
from tests.command import ROOT

SHARED_PORT = r"C:\Condor\bin\condor_shared_port.exe"


@pytest.mark.matrix
@pytest.mark.parametrize(("login", "allowed"), [("tester", "tester@*"), ("Jo Bloggs", None)])
def test_set_up_lets_the_pool_in_and_the_login_command_until_it_is_undone(
    windows, machine, tmp_path, login, allowed
):
    machine.change(login=login)
    config = machine.put(r"C:\Condor\condor_config.local", "")
    remote, journal = Remote(HostSpec(**windows.entry())), Journal(tmp_path / "undo.jsonl")
    set_up(remote, journal, "cm", "", None)
    assert machine.admits(SHARED_PORT)
    granted = [line for line in config.read_text().splitlines() if "ALLOW_ADMINISTRATOR" in line]
    assert granted == ([f"ALLOW_ADMINISTRATOR = $(ALLOW_ADMINISTRATOR) {allowed}"] if allowed else [])
    for undo in (one for entry in journal.pending().values() for one in entry):
        carry_out(undo, remote.node)
    assert (machine.admits(SHARED_PORT), config.read_text()) == (False, "")


@pytest.mark.matrix
def test_a_node_whose_firewall_service_is_stopped_is_set_up_and_put_back(windows, machine, tmp_path):
    machine.change(firewall_service="Stopped")
    config = machine.put(r"C:\Condor\condor_config.local", "")
    remote, journal = Remote(HostSpec(**windows.entry())), Journal(tmp_path / "undo.jsonl")
    set_up(remote, journal, "cm", "", None)
    assert "CONDOR_HOST = cm" in config.read_text()
    for undo in (one for entry in journal.pending().values() for one in entry):
        carry_out(undo, remote.node)
    assert config.read_text() == ""


@pytest.mark.matrix
def test_a_guest_that_ignores_the_power_button_is_shut_down_from_inside(windows, machine, tmp_path):
    domain = {"state": "running", "deaf": 1000, "journal": str(machine.path("journal"))}
    (file := tmp_path / "domain.json").write_text(json.dumps(domain))
    virsh = [sys.executable, str(ROOT / "tests/providers/existing/virsh_qemu.py"), str(file)]
    remote = Remote(HostSpec(**windows.entry(libvirt={"domain": "win", "virsh": virsh}, boot_timeout=60)))
    remote.node.switch.stop()
    assert json.loads(file.read_text()) == domain | {"state": "shut off"}


@pytest.mark.matrix
def test_the_delayed_service_of_a_node_that_was_switched_on_is_started(windows, machine):
    machine.put("stopped", "")
    target = Target(SimpleNamespace(), Remote(HostSpec(**windows.entry())).node, "step", [], None)
    assert not faults.KillNode().recovered(target)
    assert machine.journal == ["service start"]
