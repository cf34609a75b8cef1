"""Jobs whose input is a URL are evicted. Each downloads it again in its new slot."""

from chaos import Experiment, Promise, faults, when, workloads

experiment = Experiment(
    workloads=[workloads.UrlInput(jobs=2)],
    steps=[faults.Vacate(until=when.victims_rerun())],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
