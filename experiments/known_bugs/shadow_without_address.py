"""A shadow starts while the shared port daemon is away. It has no address, and fails an assertion.

The master is frozen so that it can't restart that daemon. In the control the daemon stays.
"""

from chaos import Case, Experiment, faults, nodes, when, workloads

job = [workloads.Parallel(ranks=1)]  # its next shadow needs no new match
here = nodes.access_point()
freeze = faults.FreezeDaemon("master", here, until=when.after(20))
stop = faults.RestartDaemon("shared_port", here, when=when.now())
kill = faults.KillDaemon("shadow", when=when.now())

experiment = Experiment(
    cases={"trigger": Case(job, [freeze, stop, kill]), "control": Case(job, [freeze, kill])}
)
