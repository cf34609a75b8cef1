"""HTCondor on a busy execute node is killed in the middle of a graceful stop.

HTCondor promises that the jobs run again, and that the new startd clears away what the old one left.
"""

from chaos import Experiment, Promise, faults, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()], steps=[faults.CutStopShort()], promises=[Promise.ONLY_VICTIMS_RERUN]
)
