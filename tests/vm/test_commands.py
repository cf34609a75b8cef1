"""`doctor`, `audit` and `heal` on the guest, and what a run does when the guest doesn't suit it."""

from contextlib import contextmanager

import pytest

from chaos.hosts.linux import LinuxHost
from chaos.providers.docker import labels
from chaos.transports.docker import DockerTransport
from tests.providers.existing.farm import until

pytestmark = pytest.mark.pool
_JOBS = """cd; condor_submit <<END
should_transfer_files = YES
transfer_executable = false
request_memory = 128
executable = /bin/sleep
arguments = 3000
queue
executable = /usr/bin/python3
arguments = "-c 'import time; held = bytes(range(256)) * (2 << 20); time.sleep(3000)'"
queue
END
"""
_TWO_FAULTS = """from chaos import Experiment, faults, when, workloads
never = when.after(3000)
steps = [faults.SuspendByPolicy(until=never), faults.Partition(when=when.now(), until=never)]
experiment = Experiment([workloads.Vanilla(jobs=1)], steps)
"""


@contextmanager
def changed(guest, change, back):
    guest.sh(change)
    try:
        yield
    finally:
        guest.sh(back)


def only_visit(guest):
    (visit,) = guest.folder.glob("state/*/*/visit.json")
    return visit.parent.name


def test_the_guest_is_a_packaged_node_and_doctor_accepts_it(guest):
    assert guest.sh("cat /proc/1/comm; stat -fc %T /sys/fs/cgroup").split() == ["systemd", "cgroup2fs"]
    assert "KillMode=mixed" in guest.sh("systemctl show condor")
    done = guest.chaos("doctor", "--pool", guest.pool_file())
    assert done.returncode == 0 and "on vm.guest.test, over ssh" in done.stdout, done.stdout + done.stderr


def test_a_job_over_its_memory_is_held_and_audit_finds_one_left_frozen(guest):
    pool_file = guest.pool_file()
    try:
        done = guest.chaos("up", "--pool", pool_file, "--yes")
        assert done.returncode == 0, done.stdout + done.stderr
        ap = LinuxHost(DockerTransport("ap", labels.containers_of(only_visit(guest))["ap"]))

        def user(script):
            return ap.run(["sh", "-c", script], user="chaos").check("ap", script).text.split()

        def sleeper():
            return next(p for p in guest.host.processes() if p.name == "sleep" and p.job)

        user(_JOBS)
        until(lambda: user("condor_q -af JobStatus") == ["2", "5"], 600)
        assert user("condor_q -held -af HoldReasonCode") == ["34"]
        user("condor_rm -constraint 'JobStatus == 5'; condor_suspend -constraint 'JobStatus == 2'")
        until(lambda: sleeper().stopped)
        state = guest.sh(f"ps -o stat= {sleeper().pid}")
        assert not state.startswith("T"), "it was the freezer that suspended it"
        assert guest.audit(pool_file)[0] == 0

        user("condor_continue -all")
        until(lambda: not sleeper().stopped and user("condor_status -claimed -af Activity") == ["Busy"])
        freeze = f"/sys/fs/cgroup$(cut -d: -f3- /proc/{sleeper().pid}/cgroup)/cgroup.freeze"
        with changed(guest, f"echo 1 >{freeze}", f"echo 0 >{freeze}"):
            status, findings = guest.audit(pool_file, "--wait", 3)
        assert status == 1 and [f["code"] for f in findings if f["severity"] == "error"] == [
            "stopped_process_left"
        ]
        ap.close()
    finally:
        done = guest.chaos("down", "--pool", pool_file)
    assert done.returncode == 0, done.stdout + done.stderr


def test_heal_puts_the_guest_back_after_the_harness_is_killed_in_mid_fault(guest, tmp_path):
    (tmp_path / "stuck.py").write_text(_TWO_FAULTS)
    pool_file, before = guest.pool_file(), guest.traces()
    with guest.running(tmp_path / "run", pool_file, tmp_path / "stuck.py") as run:
        assert any("were stopped" in line for line in run.stdout), "the partition never landed"
        assert "chaos" in guest.sh("nft list tables")
        assert any(process.stopped and process.tag for process in guest.host.processes())
    tag = only_visit(guest)
    assert guest.traces() != before
    done = guest.chaos("heal", "--pool", pool_file)
    assert done.returncode == 0, done.stdout + done.stderr
    assert guest.traces() == before and not labels.containers_of(tag)


def test_a_missing_tool_skips_the_case(guest, tmp_path):
    with changed(guest, "mv /usr/sbin/nft /root", "mv /root/nft /usr/sbin"):
        ran = guest.run(tmp_path / "run", guest.pool_file(), "partition_execute[vanilla]")
        doctor = guest.chaos("doctor", "--pool", guest.pool_file())
    assert ran.verdicts == {"partition_execute[vanilla]": "skipped"}, ran.output
    assert "partition needs nft on vm, where it isn't installed" in ran.output
    assert "they need nft on vm" in " ".join(doctor.stdout.split())


def test_a_setting_that_overrides_the_set_up_is_named(guest, tmp_path):
    local = "/etc/condor/condor_config.local"
    with changed(guest, f"echo 'CONDOR_HOST = 127.0.0.1' >{local}", f"rm {local}"):
        ran = guest.run(tmp_path / "run", guest.pool_file(), "baseline[vanilla]")
    assert ran.verdicts == {"baseline[vanilla]": "inconclusive"}, ran.output
    assert f"CONDOR_HOST = 127.0.0.1 ({local}, line 1)" in " ".join(ran.output.split())


def test_a_domain_that_libvirt_lacks_is_named_and_leaves_nothing_to_heal(guest, tmp_path):
    pool_file = guest.pool_file("mistyped")
    pool_file.write_text(pool_file.read_text().replace('domain = "guest"', 'domain = "gest"'))
    ran = guest.run(tmp_path / "run", pool_file, "baseline[vanilla]")
    assert ran.status == 3 and "failed to get domain 'gest'" in " ".join(ran.output.split()), ran.output
