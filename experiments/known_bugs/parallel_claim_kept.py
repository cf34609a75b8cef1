"""A startd is slow to answer as a parallel job ends, and the dedicated scheduler keeps its claim for ever.

It looks for unused claims once, 2 s after the shadow's exit. In the control the startd is back in time.
"""

from chaos import Case, Experiment, faults, when, workloads


def frozen(until: when.Trigger) -> Case:
    return Case([workloads.Parallel(ranks=1)], [faults.FreezeDaemon("startd", until=until)])


experiment = Experiment(
    cases={"trigger": frozen(when.victims_exit().then(when.after(30))), "control": frozen(when.after(30))}
)
