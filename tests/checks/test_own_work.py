"""A user's jobs on a real pool: what they ask for passes, and what goes wrong behind a status doesn't."""

import pytest

from tests.command import run

pytestmark = [pytest.mark.pool, pytest.mark.matrix]

NAP = "executable = nap.sh\nshould_transfer_files = YES\n"
SCRIPTS = {
    "nap.sh": 'sleep "${1:-40}"; exit "${2:-0}"',
    "other.sh": "true",
    "second_try.sh": 'sleep 30; grep -q "^NumJobCompletions = [1-9]" "$_CONDOR_JOB_AD"',
    "steps.sh": 'echo x >>state; sleep 15; [ "$(wc -l <state)" -ge 3 ] || exit 85',
    "litter.sh": "echo x >/tmp/cache.$$",
    "slow_post.sh": "sleep 90",
    "fails.sh": "exit 1",
}
SUB_DAG = {
    "main.dag": "SUBDAG EXTERNAL inner inner.dag\n",
    "inner.dag": "JOB a nap.sub\nJOB b nap.sub\nPARENT a CHILD b\n",
}
LEGAL = {
    "two_executables": (
        "baseline",
        {"main.sub": f"{NAP}arguments = 1\nqueue\nexecutable = other.sh\nqueue\n"},
    ),
    "success_exit_code": ("baseline", {"main.sub": f"{NAP}arguments = 1 3\nsuccess_exit_code = 3\nqueue\n"}),
    "max_retries": (
        "kill_execute",
        {"main.sub": f"{NAP}executable = second_try.sh\nmax_retries = 2\nqueue 2\n"},
    ),
    "on_exit_remove": (
        "baseline",
        {"main.sub": f"{NAP}arguments = 1\non_exit_remove = NumJobCompletions > 1\nqueue\n"},
    ),
    "checkpoints": (
        "baseline",
        {
            "main.sub": f"{NAP}executable = steps.sh\ncheckpoint_exit_code = 85\n"
            "transfer_checkpoint_files = state\nqueue\n"
        },
    ),
    "leave_in_queue": ("baseline", {"main.sub": f"{NAP}arguments = 1\nleave_in_queue = true\nqueue\n"}),
    "local_universe": (
        "baseline",
        {"main.sub": "universe = local\nexecutable = nap.sh\narguments = 5\nqueue\n"},
    ),
    "scheduler_universe": ("baseline", {"main.sub": "universe = scheduler\nexecutable = nap.sh\nqueue\n"}),
    "every_kind_of_node": (
        "kill_execute",
        {
            "main.dag": "JOB a nap.sub\nJOB b nap.sub NOOP\nJOB c local.sub\nJOB d flaky.sub\nRETRY d 1\n"
            'VARS d try="$(RETRY)"\nSERVICE s long.sub\nFINAL f local.sub\nPARENT a CHILD b c d\n',
            "local.sub": "universe = local\nexecutable = other.sh\nqueue\n",
            "flaky.sub": f"{NAP}status = 1 - $(try)\narguments = 1 $INT(status)\nqueue 2\n",
            "long.sub": f"{NAP}arguments = 9999\nqueue\n",
        },
    ),
    "late_victim": ("kill_execute", {"main.sub": f"{NAP}queue 8\n"}),
    "sub_dag": ("kill_execute", SUB_DAG),
    "sub_dag_and_schedd": (
        "restart_schedd[kill-dag]",
        SUB_DAG | {"nap.sub": f"{NAP}arguments = 100\nqueue\n"},
    ),
    "batch_name": (
        "kill_execute",
        {"main.dag": "JOB a nap.sub\n", "nap.sub": f"{NAP}batch_name = mine\nqueue\n"},
    ),
}


@pytest.fixture
def run_own(tmp_path):
    def run_it(experiment, files, *words):
        for name, text in SCRIPTS.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
            (tmp_path / name).chmod(0o755)
        for name, text in ({"nap.sub": f"{NAP}queue\n"} | files).items():
            (tmp_path / name).write_text(text)
        main = (
            ("--dag", tmp_path / "main.dag") if "main.dag" in files else ("--submit", tmp_path / "main.sub")
        )
        return run(tmp_path / "run", experiment, *main, *words)

    return run_it


@pytest.mark.parametrize("name", LEGAL)
def test_a_job_may_do_what_it_asks_for(run_own, name):
    ran = run_own(*LEGAL[name])
    assert ran.status == 0, ran.output
    assert ("jobs/retried" in ran.findings()) == (name in ("max_retries", "on_exit_remove"))


def test_a_dagman_that_runs_a_script_is_live_work(run_own, tmp_path):
    (experiment := tmp_path / "late.py").write_text(
        "from chaos import Experiment, faults, when, workloads\n"
        "kill = faults.KillDaemon('dagman', when=when.jobs_running().then(when.after(45)))\n"
        "experiment = Experiment([workloads.Dag()], [kill])\n"
    )
    files = {
        "main.dag": "JOB a nap.sub\nSCRIPT POST a slow_post.sh\n",
        "nap.sub": f"{NAP}arguments = 10\nqueue\n",
    }
    ran = run_own(experiment, files)
    assert ran.status == 0, ran.output


def test_a_final_node_hides_no_failed_node(run_own):
    files = {
        "main.dag": "JOB a nap.sub\nSCRIPT PRE a fails.sh\nFINAL tidy nap.sub\n",
        "nap.sub": f"{NAP}arguments = 1\nqueue\n",
    }
    ran = run_own("baseline", files)
    assert (ran.status, ran.findings("error")) == (1, {"dag/nodes_failed"}), ran.output


@pytest.mark.parametrize(
    ("config", "status", "code"),
    [("", 0, "mounts_not_private"), ("MOUNT_UNDER_SCRATCH =", 1, "belongings_left")],
)
def test_a_file_in_tmp_is_a_leak_only_where_the_site_shares_tmp(run_own, pool_file, config, status, code):
    pool = pool_file(f'[config]\nexecute = "{config}"')
    ran = run_own("baseline", {"main.sub": f"{NAP}executable = litter.sh\nqueue\n"}, "--pool", pool)
    assert (ran.status, ran.findings()) == (status, {f"profiles/{code}"}), ran.output
