"""The access point can't resolve the names of the other nodes, and its schedd restarts meanwhile.

HTCondor promises that running jobs reconnect by address, and that new jobs run once the names are back.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()],
    steps=[
        faults.BreakDns(nodes.access_point(), when=when.jobs_settled(), until=when.step_undone(2)),
        faults.KillDaemon("schedd", when=when.now(), until=when.victims_reconnected()),
    ],
    promises=[Promise.NO_RERUN],
    pool=PoolChange(lease=120),
)
