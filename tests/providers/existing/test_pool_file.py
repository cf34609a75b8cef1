"""What a pool file with [[hosts]] permits, decided before any host is contacted."""

import os
import pty
import subprocess

import pytest

from chaos.engine.plan import plan
from chaos.engine.runner import Run
from chaos.model.errors import InputError
from chaos.providers.spec import load_pool
from tests.command import ROOT, chaos
from tests.providers.existing.farm import toml
from tests.providers.existing.outpost import spare_ports
from tests.transports.sshd import running_sshd


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Its hosts are a closed port, so a case that isn't skipped is inconclusive."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "empty").touch()
    login = {"address": "127.0.0.1", "port": spare_ports(1)[0], "agent": False, "ssh_config": "empty"}
    roles = {"ap": {"roles": ["submit"], "submit_as": "chaos"}, "cm": {"roles": ["manager"]}, "ep1": {}}

    def write_(allow=None, *, ep1=None, every=None, **more):
        hosts = [{"name": name, **login, **own, **(every or {})} for name, own in roles.items()]
        hosts[-1] |= ep1 or {}
        tables = {"hosts": hosts, "allow": allow or {}, **more}
        (path := tmp_path / "site.toml").write_text("".join(f"{k} = {toml(v)}\n" for k, v in tables.items()))
        return str(path)

    return write_


def results(pool_file, folder, *cases):
    return Run(load_pool(pool_file)).execute(plan(cases), folder).cases


ALL = {"hosts": ["ap", "cm", "ep1"], "faults": ["all"]}


@pytest.mark.parametrize(
    ("allow", "case", "reason"),
    [
        ({}, "kill_startd[vanilla]", "observe-only"),
        ({"hosts": ["ep1"]}, "kill_startd[vanilla]", "doesn't list 'kill_daemon'"),
        ({"hosts": ["ep1"], "faults": ["suspend"]}, "suspend_slots[vanilla]", "'suspend_by_policy'"),
        ({"hosts": ["ap"], "faults": ["all"]}, "kill_startd[vanilla]", "doesn't list 'ep1'"),
        (ALL | {"manager": True}, "restart_schedd[kill-vanilla]", "allow.schedd = true"),
        (ALL | {"schedd": True}, "restart_manager", "allow.manager = true"),
        (ALL, "kill_execute[vanilla]", "needs a provider"),
        (ALL | {"schedd": True}, "disk_full", "a small disk"),
    ],
)
def test_what_is_not_allowed_is_skipped(write, tmp_path, allow, case, reason):
    every = {"command": {"up": ["false"], "down": ["false"], "state": ["false"]}} if "manager" in case else {}
    for result in results(write(allow, every=every), tmp_path, case):
        assert result.verdict == "skipped" and reason in result.reason


def test_a_closed_port_is_inconclusive_and_leaves_no_journal(write, tmp_path):
    (result,) = results(write(ALL), tmp_path, "kill_startd[vanilla]")
    assert result.verdict == "inconclusive" and "can't reach 127.0.0.1" in result.findings[0].summary
    assert not list(tmp_path.glob("state/*/*/visit.json"))


def test_a_rejected_password_is_not_tried_for_every_case(write, tmp_path, monkeypatch):
    monkeypatch.setenv("WRONG", "not-the-password")
    with running_sshd() as sshd:
        login = {
            "user": "chaos-free",
            "password": {"env": "WRONG"},
            "known_hosts": f"{sshd.folder}/known_hosts",
        }
        first, *others = results(write(every=login | {"port": sshd.port}), tmp_path / "run", "baseline")
    assert first.verdict == "inconclusive" and "rejected the login" in first.findings[0].summary
    assert {result.reason for result in others} == {"an earlier case's login was refused"}
    assert not any(b"not-the-password" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ep1": {"password": "hunter2"}}, "hosts.3.password: say where the secret is"),
        ({"ep1": {"adress": "x"}}, "Did you mean 'address'"),
        ({"ep1": {"name": "ap"}}, "the name 'ap' is taken"),
        ({"ep1": {"transport": "winrm"}}, "only for ssh"),
        ({"ep1": {"command": {"up": "vagrant up"}}}, "hosts.3.command.up"),
        ({"ep1": {"command": {"up": ["true"], "folder": "gone"}}}, "command.folder: there is no folder"),
        ({"ep1": {"key_file": "gone"}}, "no such file"),
        ({"ep1": {"sudo_password": {"env": "CHAOS_UNSET"}}}, "CHAOS_UNSET holds nothing"),
        ({"allow": {"hosts": ["ep2"]}}, "Did you mean 'ep1'"),
        ({"clock": 10}, "real time"),
        ({"config": {"all": "A = 1"}}, "keeps its own configuration"),
        ({"join": {"address": "127.0.0.1"}}, "Docker provides the manager"),
    ],
)
def test_a_mistake_is_named(write, changes, message):
    with pytest.raises(InputError, match=message) as caught:
        Run(load_pool(write(**changes)))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("path", sorted(ROOT.glob("pools/examples/*.toml")), ids=lambda path: path.name)
def test_the_examples_load(path):
    assert load_pool(str(path)).hosts


@pytest.mark.parametrize("typed", [None, b"\n", b"\x04", b"y\n"])
def test_the_plan_is_shown_and_only_a_yes_runs_it(write, tmp_path, typed):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed or b"")
    words = ["run", "kill_startd[vanilla]", "--pool", write({"hosts": ["ep1"], "faults": ["partition"]})]
    done = chaos(*words, "--out", tmp_path / "run", stdin=terminal if typed else subprocess.DEVNULL)
    os.close(keyboard), os.close(terminal)
    assert "host ep1 (127.0.0.1, execute) may get faults: partition" in done.stdout
    assert "host ap (127.0.0.1, submit) gets no fault" in done.stdout and "1. kill_daemon" in done.stdout
    assert (done.returncode, (tmp_path / "run").exists()) == ((3, True) if typed == b"y\n" else (2, False))


def test_a_run_holds_its_hosts_between_its_cases(write, tmp_path):
    Run(load_pool(pool_file := write()))
    done = chaos("run", "baseline", "--pool", pool_file, "--yes", "--out", tmp_path / "run")
    assert done.returncode == 2 and "is in use" in done.stderr
