"""DAGMan's read of its log fails as the last node ends. The log is whole, and DAGMan waits for ever.

It takes the error for "no event yet", and reads again only once the log has grown.
In the control the node ends after the errors, so the log does grow.
"""

from chaos import Case, Experiment, faults, when, workloads

dag = [workloads.Dag.chain(1)]


def stale(until):
    return faults.FileError("*.nodes.log", "read", "ESTALE", by="dagman", until=until)


experiment = Experiment(
    cases={
        "trigger": Case(dag, [stale(when.victims_gone().then(when.after(10)))]),
        "control": Case(dag, [stale(when.step_undone(2).then(when.after(10))), faults.Hold()]),
    }
)
