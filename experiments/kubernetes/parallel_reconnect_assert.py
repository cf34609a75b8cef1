"""The bug of known_bugs/parallel_reconnect_assert, set off by deleting the access point's pod."""

from chaos import Case, Experiment, PoolChange, Promise, faults, nodes, when, workloads

WRAPPING_IDS = """
    SCHEDD_CLUSTER_INITIAL_VALUE = 816568
    SCHEDD_CLUSTER_INCREMENT_VALUE = 9765
"""
job = [workloads.Parallel(ranks=1, procs=2)]
# A schedd that is told to stop ends its parallel jobs: see known_bugs/parallel_fast_restart.
delete = [faults.DeletePod(nodes.access_point(), grace=2, overrun=True, when=when.jobs_settled())]
pool = PoolChange(
    {"all": "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION = false"}, lease=300, persistent_spool=True
)

experiment = Experiment(
    cases={
        "trigger": Case(job, delete, pool | PoolChange({"submit": WRAPPING_IDS})),
        "control": Case(job, delete, pool, [Promise.NO_RERUN]),
    }
)
