"""A restarted schedd allocates a parallel job of two procs twice, fails an assertion, and crash-loops.

It walks its jobs in hash order but assumes that proc 0 comes first. Cluster 816568 wraps round the end of
the hash table, and so does every 9765th after it. The control's small cluster id doesn't.
"""

from chaos import Case, Experiment, PoolChange, faults, when, workloads

WRAPPING_IDS = """
    SCHEDD_CLUSTER_INITIAL_VALUE = 816568
    SCHEDD_CLUSTER_INCREMENT_VALUE = 9765
"""
job = [workloads.Parallel(ranks=1, procs=2)]
kill = [faults.KillDaemon("schedd", when=when.jobs_settled(), until=when.after(20))]

experiment = Experiment(
    cases={
        "trigger": Case(job, kill, PoolChange(lease=60, config={"submit": WRAPPING_IDS})),
        "control": Case(job, kill, PoolChange(lease=60)),
    }
)
