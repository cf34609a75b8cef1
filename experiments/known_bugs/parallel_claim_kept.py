"""The dedicated scheduler is cut off from a node just as it releases an unused claim. It never tries again.

In the control it is cut off from the central manager instead.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

jobs = [workloads.Parallel(ranks=2), workloads.Vanilla(jobs=1)]  # the second is live work for the fault
pool = PoolChange(cpus=1, execute_nodes=3)
remove = faults.Remove(nodes.of_rank(1))


def cut_off(peer: nodes.Selector) -> Case:
    timing = {"when": when.after(5), "until": when.after(50)}
    return Case(jobs, [remove, faults.Partition(nodes.access_point(), peer, "reject", **timing)], pool)


experiment = Experiment(cases={"trigger": cut_off(nodes.of_step(1)), "control": cut_off(nodes.manager())})
