"""The access point dies under a DAG, and a spare node starts its schedd from the spool that they share.

HTCondor promises that the jobs reconnect, that DAGMan recovers, and that the first node boots as the standby.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

taken_over = when.failed_over() & when.victims_reconnected()

experiment = Experiment(
    workloads=[workloads.Dag.diamond()],
    steps=[faults.KillNode(nodes.access_point(), when=when.jobs_settled(), until=taken_over)],
    pool=PoolChange(schedd_failover=True),
    promises=[Promise.RECONNECT, Promise.NO_RERUN],
)
