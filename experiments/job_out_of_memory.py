"""A job's cgroup runs out of memory, and the kernel kills the job.

HTCondor promises that this job is held and no other is disturbed, and that it runs again once it is released.
"""

from chaos import Experiment, Promise, faults, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla()],
    steps=[faults.JobOutOfMemory()],
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
