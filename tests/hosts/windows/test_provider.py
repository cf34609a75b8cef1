"""What the provider for existing pools does differently for a Windows host."""

import pytest

from chaos.pool.journal import Journal, carry_out
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.setup import set_up
from chaos.providers.existing.spec import HostSpec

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
