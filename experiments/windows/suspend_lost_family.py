"""A job is suspended, continued and removed. No process of it is left, frozen or not, and nor is its starter.

The procd keeps its suspended threads in its own memory alone. So `trigger`, which kills the procd while the
job is suspended, is expected to fail. `control` leaves the procd alone.
"""

from chaos import Case, Experiment, faults, nodes, when, workloads

job = workloads.Vanilla(jobs=1, system="windows")
remove = faults.Remove(nodes.of_step(1), when=when.step_undone(1).then(when.after(5)))

experiment = Experiment(
    cases={
        "trigger": Case(
            [job],
            [
                faults.Suspend(until=when.step_undone(2)),
                faults.KillDaemon("procd", nodes.of_step(1), when=when.now()),
                remove,
            ],
        ),
        "control": Case([job], [faults.Suspend(until=when.after(5)), remove]),
    }
)
