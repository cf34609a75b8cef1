"""A parallel job's connections are reset. Its shadow asserts instead of reconnecting, and all ranks restart.

In the control the node is cut off from the central manager alone.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, nodes, when, workloads


def cut_off(peer: nodes.Selector) -> Case:
    reset = faults.Partition(peer=peer, how="reject", until=when.after(25))
    return Case([workloads.Parallel(ranks=2)], [reset], PoolChange(lease=300), [Promise.NO_RERUN])


experiment = Experiment(cases={"trigger": cut_off(nodes.access_point()), "control": cut_off(nodes.manager())})
