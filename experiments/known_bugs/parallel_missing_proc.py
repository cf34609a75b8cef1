"""The node of a parallel job's first proc dies while the schedd is down. The schedd comes back and crashes.

It reconnects to the procs that it can find, as if they were all. In the control both nodes stay up.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, nodes, when, workloads

job = [workloads.Parallel(ranks=1, procs=2)]
pool = PoolChange(
    {"all": "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION = false"},  # see parallel_rank_session
    cpus=1,  # so that the two procs run on different nodes
    execute_nodes=2,
    lease=200,
)


def down(until: when.Trigger) -> faults.KeepDown:
    return faults.KeepDown("schedd", crash=True, when=when.jobs_settled(), until=until)


kill = faults.KillNode(nodes.of_rank(0), when=when.now(), until=when.step_undone(1).then(when.after(15)))

experiment = Experiment(
    cases={
        "trigger": Case(job, [down(when.node_forgotten()), kill], pool),
        "control": Case(job, [down(when.after(30))], pool, [Promise.NO_RERUN]),
    }
)
