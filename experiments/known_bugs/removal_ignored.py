"""A job's connection is reset, and its shadow reconnects. After that, condor_rm doesn't stop the job.

The shadow takes itself to be reconnecting still, and puts the removal off. In the control the node is cut off
from the central manager alone.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

remove = faults.Remove(when=when.pool_calm(20))
# The bug lasts until the starter's next update, so that keeps HTCondor's own interval.
pool = PoolChange(lease=120, config={"execute": "STARTER_UPDATE_INTERVAL = 300"})


def cut_off(peer: nodes.Selector) -> Case:
    reset = faults.Partition(peer=peer, how="reject", until=when.victims_disconnected() | when.after(40))
    return Case([workloads.Vanilla(jobs=1)], [reset, remove], pool)


experiment = Experiment(cases={"trigger": cut_off(nodes.access_point()), "control": cut_off(nodes.manager())})
