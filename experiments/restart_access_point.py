"""The access point loses power under running jobs, and boots again.

HTCondor promises that the queue survives, DAGMan recovers, and the jobs reconnect within their lease.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

experiment = Experiment(
    # One rank, since the others can't reconnect: see known_bugs/parallel_rank_session.
    workloads=[workloads.Vanilla(), workloads.Parallel(ranks=1), workloads.Dag.diamond()],
    steps=[
        faults.RestartNode(
            nodes.access_point(), hard=True, when=when.jobs_settled(), until=when.victims_reconnected()
        ),
    ],
    pool=PoolChange(lease=600),
    promises=[Promise.RECONNECT, Promise.NO_RERUN],
)
