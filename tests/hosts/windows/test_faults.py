"""The service, the firewall, expiry, reboots and installation, all against synthetic stand-ins."""

import random
import shutil
import socket

import pytest

from chaos.model.errors import InputError, PoolError
from tests.hosts.windows.waiting import eventually


@pytest.mark.matrix
def test_the_service_is_changed_only_where_needed(host, machine):
    for action in (host.start_condor(), host.restart_condor(), host.stop_condor()):
        host.perform(action)
    assert host.service_state() == "Stopped"
    assert machine.journal == ["service stop", "service start", "service stop"]


def test_a_cut_is_confirmed_and_undone(host, machine):
    with socket.create_server(("127.0.0.1", 0)) as peer:
        port = peer.getsockname()[1]
        host.perform(host.block_ports("cut", ["127.0.0.1"], [port]))
        assert not host.can_connect("127.0.0.1", port)
        for _ in range(2):
            host.perform(host.unblock_ports("cut"))
        assert host.can_connect("127.0.0.1", port)


def test_a_cut_expires_by_itself_even_if_another_step_fails(host, machine):
    host.perform(host.block_ports("cut", ["127.0.0.1"]))
    assert len([*machine.path("rules").iterdir()]) == 4
    host.expire("cut", [host.remove("C:\\"), host.unblock_ports("cut")], 0.5)
    eventually(lambda: not any(machine.path(rf"{host.state_root}\_tasks").iterdir()))
    assert not [*machine.path("rules").iterdir(), *machine.path("tasks").iterdir()]


@pytest.mark.matrix
def test_a_cancelled_expiry_leaves_nothing(host, machine):
    host.expire("later", [host.stop_condor()], 600)
    assert any(machine.path("tasks").iterdir())
    for _ in range(2):
        host.perform(host.cancel_expiry("later"))
    assert not [*machine.path("tasks").iterdir(), *machine.path(rf"{host.state_root}\_tasks").iterdir()]


@pytest.mark.matrix
def test_a_reboot_changes_the_boot_time_and_fires_the_expiry(host, machine):
    before = host.boot_time()
    host.expire("later", [host.stop_condor()], 600)
    host.perform(host.reboot())
    assert host.boot_time() > before
    eventually(lambda: not any(machine.path(rf"{host.state_root}\_tasks").iterdir()))
    assert "service stop" in machine.journal


def test_cuts_that_would_do_nothing_or_too_much_are_refused(host, machine):
    for addresses, ports in (([], [9618]), (["127.0.0.1"], []), (["127.0.0.1"], [5985]), (["Any"], [9618])):
        with pytest.raises(PoolError):
            host.block_ports("cut", addresses, ports)
    with pytest.raises(PoolError, match="can't name a task or a rule"):
        host.perform(host.unblock_ports("*"))
    machine.change(firewall=False)
    with pytest.raises(PoolError, match="Firewall is off"):
        host.perform(host.block_ports("cut", ["127.0.0.1"]))


def test_configuration_and_token_are_put_back(host, machine):
    config = machine.put(r"C:\Condor\condor_config.local", b"A = \xe9")
    token = machine.path(r"C:\Condor\tokens.d\htcondor-chaos")
    host.configure("B = 1")
    host.configure("B = 2\nC = 3", token="synthetic.token")
    assert config.read_bytes() == b"A = \xe9\r\nB = 2\r\nC = 3\r\n"
    assert (token.read_text(), token.stat().st_mode & 0o077) == ("synthetic.token\n", 0)
    for _ in range(2):
        host.perform(host.put_back())
    assert (config.read_bytes(), token.exists()) == (b"A = \xe9", False)


@pytest.mark.matrix
def test_an_installation_that_was_there_is_left_alone(host, machine):
    with pytest.raises(PoolError, match="installed already"):
        host.install(r"C:\condor.msi", "cm")
    with pytest.raises(InputError, match="msiexec"):
        host.install(r"C:\condor.msi", 'cm" X="1')
    host.perform(host.uninstall())
    assert not [line for line in machine.journal if line.startswith("msiexec")]


@pytest.mark.matrix
def test_an_msi_is_uploaded_installed_and_removed(host, machine, tmp_path):
    machine.path("installed").unlink()
    msi = tmp_path / "synthetic.msi"
    msi.write_bytes(random.Random(1).randbytes(1_100_000))
    host.install(msi, "cm")
    assert machine.path(rf"{host.state_root}\_installer\condor.msi").read_bytes() == msi.read_bytes()
    assert r"RUNJOBS=A SUBMITJOBS=N POOLHOSTNAME=cm INSTALLDIR=C:\Condor /qn" in machine.journal[-1]
    host.perform(host.uninstall())
    assert host.service_state() is None


@pytest.mark.matrix
@pytest.mark.parametrize("folder_was_there", [False, True])
def test_uninstalling_removes_what_the_msi_leaves_and_nothing_older(host, machine, folder_was_there):
    machine.path("installed").unlink()
    shutil.rmtree(machine.path(r"C:\Condor"))
    if folder_was_there:
        machine.put(r"C:\Condor\notes.txt", "the site's own")
    machine.put(r"C:\condor.msi", "synthetic")
    before = sorted(machine.path("C").glob("Condor*/**/*")), machine.path(r"C:\Condor").exists()
    host.install(r"C:\condor.msi", "cm")
    for _ in range(2):
        host.perform(host.uninstall())
    assert (sorted(machine.path("C").glob("Condor*/**/*")), machine.path(r"C:\Condor").exists()) == before


@pytest.mark.matrix
def test_a_failed_installation_quotes_its_log(host, machine):
    machine.path("installed").unlink()
    machine.put(r"C:\condor.msi", "synthetic")
    machine.put("msiexec.log", "Action start\r\nError 1720. A script could not be run.\r\n".encode("utf-16"))
    with pytest.raises(PoolError, match=r"status 67\. Error 1720\. A script could not be run\.$"):
        host.install(r"C:\condor.msi", "cm")
