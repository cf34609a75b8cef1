"""The collector, through which alone the execute nodes can be reached, is killed. Then the schedd is.

HTCondor promises that the nodes register with the new connection broker (CCB), so that the jobs reconnect.
"""

from chaos import Experiment, PoolChange, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(jobs=2)],
    steps=[
        faults.KillDaemon("collector", when=when.jobs_settled()),
        faults.KillDaemon("schedd", until=when.victims_reconnected()),
    ],
    pool=PoolChange(ccb=True, lease=300),
    promises=[Promise.NO_RERUN],
)
