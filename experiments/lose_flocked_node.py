"""Jobs have flocked to a second pool, whose execute node reboots under them.

HTCondor promises that they run again and complete once, and that both pools end clean.
"""

from chaos import Experiment, PoolChange, Promise, faults, nodes, when, workloads

elsewhere = {"requirements": 'regexp("^flock-", TARGET.Machine)'}

experiment = Experiment(
    workloads=[workloads.Vanilla(jobs=2, submit=elsewhere)],
    steps=[faults.RestartNode(nodes.execute(busy=True), hard=True, until=when.victims_rerun())],
    pool=PoolChange(flocking=True),
    promises=[Promise.ONLY_VICTIMS_RERUN],
)
