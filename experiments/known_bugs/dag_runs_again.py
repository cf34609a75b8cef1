"""DAGMan dies between the removal of its lock file and its exit. The finished DAG runs again from the start.

A schedd that dies before it has recorded that exit has the same effect. In the control DAGMan dies just
before it removes the file.
"""

from chaos import Case, Experiment, faults, workloads

dag = [workloads.Dag.chain(2)]


def dying(*, after: bool) -> Case:
    return Case(dag, [faults.CrashAt("dagman", "unlink of workload.dag.lock from ExitSuccess", after=after)])


experiment = Experiment(cases={"trigger": dying(after=True), "control": dying(after=False)})
