"""The procd dies while a job is suspended. Its successor can't continue or kill the job.

The job leaves the queue and the slot looks free, while the starter and the stopped job stay. The control
suspends, continues and removes the job with the procd left alone.
"""

from chaos import Case, Experiment, faults, nodes, when, workloads

job = [workloads.Vanilla(jobs=1)]
remove = faults.Remove(nodes.of_step(1), when=when.step_undone(1).then(when.after(5)))

experiment = Experiment(
    cases={
        "trigger": Case(
            job,
            [
                faults.Suspend(until=when.step_undone(2)),
                faults.KillDaemon("procd", nodes.of_step(1), when=when.now()),
                remove,
            ],
        ),
        "control": Case(job, [faults.Suspend(until=when.after(5)), remove]),
    }
)
