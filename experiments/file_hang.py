"""The file server stops answering as jobs that work on it finish, and then answers again.

HTCondor promises that the jobs only wait.
"""

from chaos import Experiment, PoolChange, Promise, faults, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(2, shared=True)],
    steps=[faults.FileHang("*", "write")],
    pool=PoolChange(lease=120),
    promises=[Promise.NO_RERUN],
)
