"""The manager that runs the negotiator dies, the other takes over, and the first comes back.

HTCondor promises that the second negotiator matches jobs and knows the users' priorities, and that one
negotiator is left in the end.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(jobs=2)],
    steps=[
        faults.KillNode(nodes.manager(), until=when.step_undone(2)),
        # These jobs need new matches, which only the second negotiator can give them.
        faults.KillDaemon("startd", when=when.failed_over(), until=when.victims_rerun()),
    ],
    pool=PoolChange(managers=2),
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
