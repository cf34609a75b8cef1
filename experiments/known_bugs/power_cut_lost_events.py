"""The access point loses power under a DAG node that has no `log`. DAGMan forgets it, and runs it twice.

HTCondor takes a job's first event log for the user's and doesn't sync it, even if that is DAGMan's own.
In the control the node has a log, which comes first.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

cut = [faults.CutPower(nodes.access_point(), when=when.jobs_settled())]
pool = PoolChange(shared_file_system=False, lease=120)

experiment = Experiment(
    cases={
        "trigger": Case([workloads.Dag.chain(1, own_log=False)], cut, pool),
        "control": Case([workloads.Dag.chain(1)], cut, pool),
    }
)
