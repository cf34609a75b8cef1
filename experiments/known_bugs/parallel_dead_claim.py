"""A node behind CCB reboots under a parallel job. The job is sent to the node's old address for ever.

In the control the pool has no CCB.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, workloads

jobs = [workloads.Parallel(ranks=2)]
reboot = [faults.RestartNode(nodes.of_rank(1), hard=True)]

experiment = Experiment(
    cases={
        "trigger": Case(jobs, reboot, PoolChange(cpus=1, ccb=True)),
        "control": Case(jobs, reboot, PoolChange(cpus=1)),
    }
)
