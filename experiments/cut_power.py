"""The access point loses its power, and with it all that it hadn't synced, while jobs run.

HTCondor promises that the jobs that it has accepted are still in the queue, and that they reconnect.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()],
    steps=[faults.CutPower(nodes.access_point(), when=when.jobs_settled())],
    pool=PoolChange(lease=120, shared_file_system=False),
    promises=[Promise.NO_RERUN],
)
