"""Starters die under jobs that have GPUs. No GPU serves two jobs at once, and all are free in the end."""

from chaos import Experiment, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Gpu()],
    steps=[faults.KillDaemon("starter", until=when.victims_rerun())],
)
