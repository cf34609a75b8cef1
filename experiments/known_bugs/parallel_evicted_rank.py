"""One rank of a parallel job is drained off its node. The job goes on without it, and reports success.

In the control the whole job is vacated, and runs again.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

# With one core a node, the two ranks are sure to run on different nodes.
job, pool = [workloads.Parallel(ranks=2)], PoolChange(cpus=1, execute_nodes=2)

experiment = Experiment(
    cases={
        "trigger": Case(job, [faults.Drain(nodes.of_rank(1), until=when.after(30))], pool),
        "control": Case(job, [faults.Vacate(nodes.of_rank(1))], pool),
    }
)
