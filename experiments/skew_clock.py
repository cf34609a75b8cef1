"""The clock of a busy execute node is half a minute ahead for a while, and is then stepped back.

HTCondor promises that a step well within the lease costs no job its run.
"""

from chaos import Experiment, PoolChange, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()],
    steps=[faults.SkewClock(seconds=30, until=when.after(15))],
    promises=[Promise.NO_RERUN],
    pool=PoolChange(lease=120),
)
