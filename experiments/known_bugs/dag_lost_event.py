"""A DAG's event log is unwritable as a node starts. The job exits 0 unlogged, and DAGMan waits for ever.

A node is held and released so that its new shadow opens the log at the bad moment.
The control does only that.
"""

from chaos import Case, Experiment, faults, when, workloads

dag = [workloads.Dag.chain(2)]

experiment = Experiment(
    cases={
        "trigger": Case(
            dag,
            [
                faults.Hold(until=when.step_landed(2)),
                faults.UnwritableLog(when=when.now(), until=when.step_undone(1).then(when.victims_gone())),
            ],
        ),
        "control": Case(dag, [faults.Hold()]),
    }
)
