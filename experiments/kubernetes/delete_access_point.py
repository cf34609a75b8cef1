"""The access point's pod is deleted under running jobs, and comes back at a new address with its spool.

HTCondor promises that the jobs reconnect within their lease. Without the persistent spool they are lost.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()],
    steps=[faults.DeletePod(nodes.access_point(), when=when.jobs_settled())],
    pool=PoolChange(lease=600, persistent_spool=True),
    promises=[Promise.RECONNECT, Promise.NO_RERUN],
)
