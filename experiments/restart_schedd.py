"""The schedd restarts under running jobs: gracefully, fast, or after SIGKILL.

HTCondor promises that within their lease the jobs reconnect, and don't start again.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

settled, back = when.jobs_settled(), when.victims_reconnected()
serial = [workloads.Vanilla(), workloads.Dag.diamond()]
# One rank, since the others can't reconnect: see known_bugs/parallel_rank_session. A schedd that stops
# gracefully waits for parallel jobs to end. For a fast stop, see known_bugs/parallel_fast_restart.
every_kind = [*serial, workloads.Parallel(ranks=1)]

restarts = {
    "graceful": (faults.RestartDaemon("schedd", when=settled, until=back), serial),
    "fast": (faults.RestartDaemon("schedd", fast=True, when=settled, until=back), serial),
    "kill": (faults.KillDaemon("schedd", when=settled, until=back), every_kind),
}

experiment = Experiment(
    cases={
        f"{how}-{workload.kind}": Case(
            [workload], [restart], PoolChange(lease=300), promises=[Promise.RECONNECT, Promise.NO_RERUN]
        )
        for how, (restart, chosen) in restarts.items()
        for workload in chosen
    }
)
