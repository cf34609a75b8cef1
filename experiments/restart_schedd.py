"""The schedd restarts under running jobs: gracefully, fast, or after SIGKILL.

HTCondor promises that within their lease the jobs reconnect, and don't start again.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

back = when.victims_reconnected()
restarts = {
    "graceful": faults.RestartDaemon("schedd", when=when.jobs_settled(), until=back),
    "fast": faults.RestartDaemon("schedd", fast=True, when=when.jobs_settled(), until=back),
    "kill": faults.KillDaemon("schedd", when=when.jobs_settled(), until=back),
}

experiment = Experiment(
    cases={
        f"{how}-{workload.kind}": Case(
            [workload], [restart], PoolChange(lease=120), promises=[Promise.RECONNECT, Promise.NO_RERUN]
        )
        for how, restart in restarts.items()
        for workload in (workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond())
    }
)
