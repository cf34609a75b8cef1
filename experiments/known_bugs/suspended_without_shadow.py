"""The shadow of a suspended job dies, and the job stays suspended for ever (HTCONDOR-3174).

The control kills the shadow of a job that is running.
"""

from chaos import Case, Experiment, faults, when, workloads

job = [workloads.Vanilla(jobs=1)]

experiment = Experiment(
    cases={
        "trigger": Case(
            job,
            [
                faults.Suspend(until=when.step_undone(2)),
                faults.KillDaemon("shadow", when=when.jobs_suspended()),
            ],
        ),
        "control": Case(job, [faults.KillDaemon("shadow")]),
    }
)
