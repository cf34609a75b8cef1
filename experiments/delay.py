"""The link of a busy execute node is slow, while its jobs finish and send their output.

HTCondor promises that a round trip of half a second costs no job its run.
"""

from chaos import Experiment, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()],
    steps=[faults.Delay(milliseconds=500, until=when.victims_gone())],
    promises=[Promise.NO_RERUN],
)
