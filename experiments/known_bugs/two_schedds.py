"""An access point freezes until the spare node has taken its schedd over, and wakes. Both schedds stay.

The lock on the spool names no owner, so the old master renews the new master's lock. In the control the
access point is killed, and boots as the standby.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads


def losing(fault: type[faults.KillNode | faults.PauseNode]) -> Case:
    taken_over = when.failed_over() & when.victims_reconnected()
    step = fault(nodes.access_point(), when=when.jobs_settled(), until=taken_over)
    return Case([workloads.Vanilla(jobs=1)], [step], PoolChange(schedd_failover=True))


experiment = Experiment(cases={"trigger": losing(faults.PauseNode), "control": losing(faults.KillNode)})
