"""The POST script of a DAG's first node is killed.

HTCondor promises that the node counts as failed, that its RETRY runs it again, and that its child waits.
"""

from chaos import Experiment, faults, workloads

experiment = Experiment(
    workloads=[workloads.Dag.chain(2, retries=1, stalled_script="POST")], steps=[faults.KillScript()]
)
