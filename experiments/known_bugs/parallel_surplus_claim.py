"""The dedicated scheduler claims more dynamic slots than its job needs, and never releases the rest.

It asks again while the slots that it has just claimed aren't in the collector yet. The control has static slots.
"""

from chaos import Case, Experiment, PoolChange, workloads

job = [workloads.Parallel(ranks=2)]
slow_ads = {"execute": "UPDATE_SPREAD_TIME = 8", "manager": "NEGOTIATOR_INTERVAL = 1"}

experiment = Experiment(
    cases={
        "trigger": Case(job, pool=PoolChange(slow_ads, slots="partitionable", cpus=8)),
        "control": Case(job, pool=PoolChange(slow_ads, slots="static")),
    }
)
