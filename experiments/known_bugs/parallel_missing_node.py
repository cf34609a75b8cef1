"""A node of a parallel job dies while the schedd is down. The schedd comes back, can't find it, and asserts.

In the control both nodes stay up, and the job reconnects.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

# With one core a node, the two ranks are sure to run on different nodes.
job, pool = [workloads.Parallel(ranks=2)], PoolChange(lease=200, cpus=1, execute_nodes=2)

experiment = Experiment(
    cases={
        "trigger": Case(
            job,
            [
                faults.KeepDown("schedd", crash=True, when=when.jobs_settled(), until=when.node_forgotten()),
                faults.KillNode(
                    nodes.of_rank(-1), when=when.now(), until=when.step_undone(1).then(when.after(75))
                ),
            ],
            pool,
        ),
        "control": Case(
            job, [faults.KeepDown("schedd", crash=True, when=when.jobs_settled(), until=when.after(30))], pool
        ),
    }
)
