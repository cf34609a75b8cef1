"""Pools whose failover is really broken, each in one way."""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

SLOW_SPARE = """
IS_SPARE = "$(HOSTNAME)" == "ap-spare"
if $INT(IS_SPARE)
HA_POLL_PERIOD = 3000
endif
"""
SECOND_REMOVES = """
SYSTEM_PERIODIC_REMOVE = ClusterId > 2000001 && ChaosGated
PERIODIC_EXPR_INTERVAL = 1
"""
jobs = [workloads.Vanilla(jobs=1)]


def managers(config: str) -> PoolChange:
    return PoolChange({"manager": config}, managers=2)


experiment = Experiment(
    cases={
        # Each manager knows only itself, and so elects itself.
        "two_negotiators": Case(
            jobs,
            [faults.Suspend(until=when.after(70))],
            managers("HAD_LIST = $(FULL_HOSTNAME):9618"),
        ),
        "no_replication": Case(
            jobs,
            [faults.KillNode(nodes.manager(), until=when.failed_over().then(when.after(20)))],
            managers("HAD_USE_REPLICATION = false"),
        ),
        # The spare looks at the lock far too seldom.
        "no_takeover": Case(
            jobs,
            [faults.KillNode(nodes.access_point(), when=when.jobs_settled(), until=when.after(70))],
            PoolChange(
                {"submit": SLOW_SPARE},
                schedd_failover=True,
            ),
        ),
        # Only the second schedd removes the jobs that it is given.
        "second_schedd": Case(
            [*jobs, *jobs],
            pool=PoolChange(
                {"submit": SECOND_REMOVES},
                access_points=2,
            ),
            steps=[faults.KillDaemon("negotiator", when=when.after(20))],
        ),
    }
)
