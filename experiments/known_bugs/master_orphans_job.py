"""A master is killed, and its procd follows. The starter gives up, and its job runs on beside the next run.

In the control the startd is killed, and the procd stays.
"""

from chaos import Case, Experiment, PoolChange, faults, when, workloads

pool = PoolChange({"execute": "PARENT_CHECK_FIRST_INTERVAL = 15\nPARENT_CHECK_INTERVAL = 120"})  # stock


def killing(daemon: str) -> Case:
    kill = faults.KillDaemon(daemon, until=when.victims_requeued().then(when.after(30)))
    return Case([workloads.Vanilla(jobs=1)], [kill], pool)


experiment = Experiment(cases={"trigger": killing("master"), "control": killing("startd")})
