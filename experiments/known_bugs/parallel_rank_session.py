"""After a restart of the schedd, only rank 0 of a parallel job reconnects, and all ranks start again.

The shadow gave every starter the security session of rank 0. The control does without match sessions.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

job, promises = [workloads.Parallel(ranks=2)], [Promise.NO_RERUN]
kill = [faults.KillDaemon("schedd", when=when.jobs_settled(), until=when.after(20))]
no_sessions = {"all": "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION = false"}

experiment = Experiment(
    cases={
        "trigger": Case(job, kill, PoolChange(lease=90), promises),
        "control": Case(job, kill, PoolChange(lease=90, config=no_sessions), promises),
    }
)
