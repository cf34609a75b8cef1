"""A job double-forks a child and crashes. The procd never saw the child's parent, so the child lives on.

On Windows such a child holds the run account's profile open. With dedicated run accounts, the control,
the procd tracks by login and kills it.
"""

from chaos import Case, Experiment, PoolChange, faults, workloads

# Three, since the procd may happen to look in the moment between the two forks of one.
job, crash = [workloads.Vanilla(jobs=1)], [faults.CrashJob(children=3 * ["double_forked"])]

experiment = Experiment(
    cases={
        "trigger": Case(job, crash, PoolChange(run_accounts=False)),
        "control": Case(job, crash, PoolChange(run_accounts=True)),
    }
)
