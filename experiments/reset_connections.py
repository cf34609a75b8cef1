"""A firewall forgets the connections of a busy execute node.

HTCondor promises that each shadow finds its starter again, and that no job starts twice. The jobs work on the
shared file system, since known_bugs/reconnect_loses_output costs a job that transfers its output its run.
"""

from chaos import Experiment, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(shared=True)],
    steps=[faults.ResetConnections(until=when.victims_reconnected())],
    promises=[Promise.NO_RERUN, Promise.RECONNECT],
)
