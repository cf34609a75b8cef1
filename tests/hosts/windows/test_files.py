import random

import pytest

from chaos.model.errors import PoolError


@pytest.mark.parametrize("kind", ["winrm", "ssh"])
def test_a_file_makes_the_round_trip(windows, kind):
    host, data = windows.host(kind), random.Random(1).randbytes(300_000)
    path = host.path(r"C:\Condor", "new/it's [é] $(exit 1)")
    host.write(path, data)
    assert windows.machine.path(path).read_bytes() == data
    assert host.read(path, 5, 200_000) == data[5:200_005]
    host.close()


@pytest.mark.matrix
def test_an_empty_file_is_not_a_missing_one(host, machine):
    machine.put(r"C:\file", "old")
    host.write(r"C:\file", b"", mode=0o600)
    assert machine.path(r"C:\file").stat().st_mode & 0o077 == 0
    assert (host.read(r"C:\file"), host.read(r"C:\no\file")) == (b"", None)


def test_a_rotated_log_keeps_its_identity(host, machine):
    log = machine.put(r"C:\Condor\log\StartLog", "first")
    (before,) = host.list_files(r"C:\Condor\log")
    log.rename(machine.make_folder(r"C:\Condor\log\old") / "StartLog")
    machine.put(r"C:\Condor\log\StartLog", "")
    after = {
        file.name: (file.size, file.identity == before.identity) for file in host.list_files(r"C:\Condor\log")
    }
    assert after == {"StartLog": (0, False), "old/StartLog": (5, True)}


def test_a_prefix_lists_one_folder_that_may_be_missing(host, machine):
    for name in ("Starter.txt", "starter.txt.slot1", "other.txt", r"starter.txt.d\inner"):
        machine.put(rf"C:\Logs\{name}", "text")
    assert {file.name for file in host.list_files(r"C:\Logs", "starter.txt")} == {
        "Starter.txt",
        "starter.txt.slot1",
    }
    assert host.list_files(r"C:\Gone", "starter.txt") == []


@pytest.mark.matrix
def test_removal_follows_no_link_and_can_be_repeated(host, machine):
    kept = machine.put(r"C:\kept\file", "")
    machine.put(r"C:\gone\deep\.file", "").chmod(0o444)
    machine.path(r"C:\gone\link").symlink_to(kept.parent)
    for _ in range(2):
        host.perform(host.remove(r"C:\gone"))
    assert (machine.path(r"C:\gone").exists(), kept.exists()) == (False, True)


def test_a_state_folder_that_someone_else_made_is_refused(host, machine):
    machine.make_folder(host.state_root)
    machine.change(foreign=[host.state_root])
    with pytest.raises(PoolError, match="wasn't made by htcondor-chaos"):
        host.expire("undo", [host.start_condor()], 60)
    assert not any(machine.path("tasks").iterdir())


def test_facts_hide_secrets_and_keep_long_values(host, machine):
    more = b"DB_PASSWORD = hunter2\r\nEMPTY =\r\nstart @=end\r\na\r\nLOG = b\r\n@end\r\n"
    machine.put("config", machine.path("config").read_bytes() + more)
    facts = host.facts()
    assert facts.version == "25.14.1"
    wanted = {"LOG": r"C:\Condor\log", "DB_PASSWORD": "(hidden)", "EMPTY": "", "START": "a\nLOG = b"}
    assert wanted.items() <= facts.config.items()


@pytest.mark.matrix
def test_a_file_that_may_not_be_read_does_not_spoil_the_listing(host, machine):
    machine.put(r"C:\Condor\log\StartLog", "a line")
    machine.put(r"C:\Condor\log\.startd_claim_id", "synthetic").chmod(0)
    assert {file.name for file in host.list_files(r"C:\Condor\log")} == {"StartLog", ".startd_claim_id"}
