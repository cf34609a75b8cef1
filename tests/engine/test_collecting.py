"""What reaches the evidence folder: every daemon's log, little of a job's output, and no secret."""

import os
import subprocess

import pytest

from tests.command import COMMAND, ROOT, run
from tests.providers.docker.engine import records

pytestmark = pytest.mark.pool

MOVED = """
[config]
all = '''
MASTER_LOG = /var/tmp/condor
PROCD_LOG = /var/tmp/condor.procd
SHARED_PORT_LOG = $(LOG)/core-$(SUBSYSTEM).txt
SCHEDD.SCHEDD_LOG = /var/tmp/queue.txt
SHADOW_LOG = $(LOG)/history-of-shadows
STARTD.LOG = /var/tmp
STARTER_LOG = /var/tmp/jobs.log
COLLECTOR_LOG = /var/tmp/c
NEGOTIATOR_LOG = /var/tmp/n
MAX_NEGOTIATOR_LOG = 2000
'''
"""


def test_each_log_is_found_wherever_it_is_and_kept_under_its_stock_name(tmp_path, pool_file):
    ran = run(tmp_path / "run", "baseline[vanilla]", "--pool", pool_file(MOVED))
    assert ran.status == 0, ran.output
    kept = {path.name: path.read_bytes() for path in ran.folder.glob("*/nodes/*/log/*")}
    for name, words in {
        "MasterLog": b"CONDOR_MASTER",
        "ProcLog": b"condor_procd",
        "SharedPortLog": b"CONDOR_SHARED_PORT",
        "SchedLog": b"CONDOR_SCHEDD",
        "ShadowLog": b"CONDOR_SHADOW",
        "StartLog": b"CONDOR_STARTD",
        "StarterLog.slot1_1": b"CONDOR_STARTER",
        "CollectorLog": b"CONDOR_COLLECTOR",
        "NegotiatorLog.old": b"Negotiation Cycle",
    }.items():
        assert words.lower() in kept.get(name, b"").lower(), (name, sorted(kept))
    assert "MasterLog.procd" not in kept
    assert {attempt["schedd"] for attempt in records(ran.folder)[0]["attempts"]} == {"ap"}


@pytest.mark.matrix
def test_a_crash_is_seen_in_a_log_that_is_kept_elsewhere(tmp_path, pool_file):
    pool = pool_file('[config]\nexecute = "STARTER_LOG = /var/tmp/StarterLog"')
    ran = run(tmp_path / "run", "known_bugs/v23/starter_exit_in_transfer[trigger]", "--pool", pool)
    assert (ran.status, "daemons/assertion" in ran.findings("error")) == (1, True), ran.output


@pytest.mark.matrix
def test_a_job_that_prints_a_gigabyte_costs_little_memory_and_disk(tmp_path):
    (tmp_path / "loud.sh").write_text('#!/bin/sh\nyes "a line" | head -c 1000000000\necho the end\n')
    submit = "executable = loud.sh\noutput = train.log\nlog = own.txt\nshould_transfer_files = yes\nqueue\n"
    (tmp_path / "loud.sub").write_text(submit)
    words = ["run", "baseline", "--submit", tmp_path / "loud.sub", "--clock", "2", "--out", tmp_path / "run"]
    process = subprocess.Popen([*COMMAND, *words], cwd=ROOT)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    assert usage.ru_maxrss < 150_000
    assert sum(path.stat().st_size for path in (tmp_path / "run").rglob("*")) < 3 << 20
    (output,) = tmp_path.glob("run/**/train.log")
    assert output.read_text().endswith("the end\n")


@pytest.mark.matrix
def test_no_planted_secret_reaches_the_folder(tmp_path, pool_file, run_source):
    (tmp_path / "work.sh").write_text('#!/bin/sh\nenv | grep -v ODD\necho "$1 $2" >&2\n')
    (tmp_path / "job.sub").write_text(
        "executable = work.sh\narguments = --password PLANTED01 PLANTED02\noutput = out\nerror = err\n"
        'environment = "API_TOKEN=PLANTED03 ODD=PLANTED04"\nshould_transfer_files = yes\nqueue\n'
    )
    pool = pool_file('''
        [config]
        all = """
        DB_PASSWORD = PLANTED05
        HOOK_ARGS = -p $(DB_PASSWORD)
        STARTER_JOB_ENVIRONMENT = "API_KEY=PLANTED06 COPY=$(DB_PASSWORD)"
        STARTER_DEBUG = D_FULLDEBUG D_JOB
        SHADOW_DEBUG = D_FULLDEBUG D_JOB
        """
    ''')
    source = f"""
        own = workloads.SubmitFile({str(tmp_path / "job.sub")!r})
        ours = workloads.Vanilla(1, submit={{"environment": "MY_SECRET=PLANTED07"}})
        change = PoolChange(config={{"all": "SITE_TOKEN = PLANTED08"}})
        experiment = Experiment(cases={{"a": Case([own, ours], pool=change)}})
    """
    ran = run_source(source, "--pool", pool)
    assert ran.status == 0, ran.output
    files = [path for path in ran.folder.rglob("*") if path.is_file()]
    lines = [(path.name, line) for path in files for line in path.read_bytes().splitlines()]
    assert [one for one in lines if b"PLANTED" in one[1]] == []
    assert ("out", b"API_TOKEN=[redacted]") in lines


@pytest.mark.matrix
def test_an_expected_file_is_collected_even_if_it_is_empty_or_was_an_input(tmp_path):
    (tmp_path / "work.sh").write_text("#!/bin/sh\n: > done\nseq 100000 >> state\n")
    (tmp_path / "state").write_text("0\n")
    (tmp_path / "job.sub").write_text(
        "executable = work.sh\ntransfer_input_files = state\nshould_transfer_files = yes\nqueue\n"
    )
    expected = ("--expect", "done", "--expect", "state=^100000$")
    ran = run(tmp_path / "run", "baseline", "--submit", tmp_path / "job.sub", *expected)
    assert ran.status == 0, ran.output
    sizes = {path.name: path.stat().st_size for path in ran.folder.glob("*/jobs/*/*")}
    assert (sizes["done"], sizes["state"]) == (0, 16 << 10)
