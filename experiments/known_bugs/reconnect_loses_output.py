"""A job's connection is reset. Its shadow reconnects, but refuses the output, and the job starts again.

The shadow forgets the job's file transfer key when it loses the starter. In the control the node is cut off
from the central manager alone.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, nodes, when, workloads


def cut_off(peer: nodes.Selector) -> Case:
    reset = faults.Partition(peer=peer, how="reject", until=when.victims_disconnected() | when.after(40))
    return Case([workloads.Vanilla(jobs=1)], [reset], PoolChange(lease=300), [Promise.NO_RERUN])


experiment = Experiment(cases={"trigger": cut_off(nodes.access_point()), "control": cut_off(nodes.manager())})
