"""Two access points have jobs running, and the second is off for longer than the lease.

HTCondor promises that its jobs run again once it is back, and that those of the first don't notice.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, nodes, when, workloads

outage = when.lease_expired().then(when.after(15))

experiment = Experiment(
    cases={
        "vanilla": Case(
            [workloads.Vanilla(jobs=2), workloads.Vanilla(jobs=2, access_point="ap2")],
            [faults.KillNode(nodes.access_point(workload=2), until=outage)],
            PoolChange(access_points=2),
            [Promise.ONLY_VICTIMS_RERUN],
        )
    }
)
