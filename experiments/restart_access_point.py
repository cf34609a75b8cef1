"""The access point loses power under running jobs, and boots again.

HTCondor promises that the queue survives, DAGMan recovers, and the jobs reconnect within their lease.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[
        faults.RestartNode(
            nodes.access_point(), hard=True, when=when.jobs_settled(), until=when.victims_reconnected()
        ),
    ],
    pool=PoolChange(lease=120),
    promises=[Promise.RECONNECT, Promise.NO_RERUN],
)
