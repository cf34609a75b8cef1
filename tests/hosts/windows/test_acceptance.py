import json
import os
import subprocess
import sys
import tarfile

import pytest

from chaos.engine.plan import plan
from tests.command import ROOT
from tests.hosts.windows.acceptance import MUST_FIND, REBOOTING, objections
from tests.hosts.windows.archive import pack
from tests.providers.existing.farm import toml

TRIGGERS = [name for name in MUST_FIND if name.endswith("[trigger]")]


def case(name, verdict, *errors, doubted=False):
    findings = [dict(zip(("check", "code"), error.split("/"), strict=True)) for error in errors]
    findings = [finding | {"severity": "error", "inconclusive": False} for finding in findings]
    doubt = {"check": "profiles", "code": "probe_failed", "severity": "warning", "inconclusive": True}
    return {"id": name, "verdict": verdict, "findings": findings + [doubt] * doubted}


def objected(*changed, without=None, left=()):
    cases = {name: case(name, "fail" if codes else "pass", *codes[:1]) for name, codes in MUST_FIND.items()}
    cases |= {one["id"]: one for one in changed}
    result = {"cases": [one for name, one in cases.items() if name != without], "left_behind": left}
    return [objection.partition(": ")[0] for objection in objections(result, MUST_FIND)]


def test_it_knows_every_case_and_those_that_reboot():
    cases = plan(["windows"])
    assert {one.id for one in cases} == set(MUST_FIND)
    assert {one.id for one in cases if "reboot on" in str(one)} == set(REBOOTING)
    assert [name for name, codes in MUST_FIND.items() if codes] == TRIGGERS


def test_the_expected_verdicts_are_accepted():
    assert objected() == []


@pytest.mark.parametrize("name", TRIGGERS)
def test_a_trigger_must_fail_its_own_check_beyond_doubt(name):
    for wrong in (
        case(name, "pass"),
        case(name, "skipped"),
        case(name, "inconclusive", doubted=True),
        case(name, "fail", "daemons/crash"),
        case(name, "fail", "profiles/profile_delete_failed"),
        case(name, "fail", MUST_FIND[name][0], doubted=True),
    ):
        assert objected(wrong) == [name]


@pytest.mark.parametrize("name", sorted(MUST_FIND.keys() - TRIGGERS))
def test_every_other_case_must_pass(name):
    for verdict in ("fail", "inconclusive", "skipped"):
        assert objected(case(name, verdict)) == [name]


def test_every_case_must_be_run_and_nothing_left_behind():
    assert objected(without=TRIGGERS[0], left=["a rule on win1"]) == [TRIGGERS[0], "left behind"]
    assert list(objections({"cases": [], "left_behind": []}, ())) == ["no case was run"]


def test_a_node_that_turns_the_login_away_still_gives_an_archive(windows, tmp_path):
    (tmp_path / "wrong").write_text("not-the-password")
    (pool := tmp_path / "pool.toml").write_text(
        f"hosts = {toml([windows.entry(password={'file': 'wrong'})])}"
    )
    (run := tmp_path / "run").mkdir()
    with tarfile.open(pack(run, str(pool), "not accepted")) as archive:
        texts = {one.name: archive.extractfile(one).read().decode() for one in archive if one.isfile()}
    assert "rejected the login" in texts["run/acceptance/node-win1.txt"]
    assert "pywinrm" in texts["run/acceptance/harness.txt"]
    assert "not-the-password" not in "".join(texts.values())


@pytest.mark.matrix
def test_a_vm_that_is_off_is_asked_about_itself_and_switched_off_again(windows, machine, tmp_path):
    domain = {"state": "shut off", "journal": str(machine.path("journal"))}
    (file := tmp_path / "domain.json").write_text(json.dumps(domain))
    virsh = [sys.executable, str(ROOT / "tests/providers/existing/virsh_qemu.py"), str(file)]
    entry = windows.entry(libvirt={"domain": "win", "virsh": virsh})
    (pool := tmp_path / "pool.toml").write_text(f"hosts = {toml([entry])}")
    (run := tmp_path / "run").mkdir()
    pack(run, str(pool), "not accepted")
    told = (run / "acceptance/node-win1.txt").read_text()
    assert "PSVersion" in told and "the harness's profiles" in told and "no more answers" not in told
    assert json.loads(file.read_text()) == domain


def test_what_the_hosted_runner_imports_needs_nothing_of_posix():
    script = """
import signal, sys
import pytest
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "termios", "resource"]))
del signal.SIGKILL, signal.SIGHUP, signal.SIGQUIT, signal.SIGSTOP, signal.SIGCONT, signal.SIGPIPE
import chaos.pytest_plugin, tests.hosts.windows.hosted.scripts
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 0


@pytest.mark.matrix
def test_the_hosted_runners_tests_that_need_no_daemon_pass_on_the_stand_in(windows, machine):
    login = {"USER": windows.winrm.user, "PASSWORD": windows.winrm.password, "PORT": str(windows.winrm.port)}
    env = os.environ | {f"CHAOS_WINDOWS_{key}": value for key, value in login.items()}
    argv = [sys.executable, "-m", "pytest", "--noconftest", "tests/hosts/windows/hosted/scripts.py"]
    done = subprocess.run([*argv, "-k", "TestWindows"], cwd=ROOT, env=env, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode()
