"""Starters die under jobs that run in Apptainer. The containers end with them, and the jobs run again."""

from chaos import Experiment, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.Apptainer(jobs=2)],
    steps=[faults.KillDaemon("starter", until=when.victims_rerun())],
)
