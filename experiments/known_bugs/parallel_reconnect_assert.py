"""A restarted schedd allocates a parallel job of two procs twice, fails an assertion, and crash-loops.

It walks its jobs in hash order but assumes that proc 0 comes first. Cluster 816568 wraps round the end of
the hash table, and so does every 9765th after it. The control's small cluster id doesn't.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

WRAPPING_IDS = """
    SCHEDD_CLUSTER_INITIAL_VALUE = 816568
    SCHEDD_CLUSTER_INCREMENT_VALUE = 9765
"""
job = [workloads.Parallel(ranks=1, procs=2)]
kill = [faults.KillDaemon("schedd", when=when.jobs_settled(), until=when.after(20))]
# Without match sessions, so that both ranks can reconnect: see parallel_rank_session.
pool = PoolChange({"all": "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION = false"}, lease=90)

experiment = Experiment(
    cases={
        "trigger": Case(job, kill, pool | PoolChange({"submit": WRAPPING_IDS})),
        "control": Case(job, kill, pool, [Promise.NO_RERUN]),
    }
)
