"""Jobs flow for a day of pool time, under faults that recur, while the logs rotate.

HTCondor promises that every job completes once, and no daemon should grow steadily. No fault restarts a
daemon that lives long, since that would hide its leak. Run it with `--timers stock --clock jump`, and set its
time with `-p hours=`.
"""

from chaos import Experiment, PoolChange, faults, when, workloads

recurring = when.every(4 * 3600)

experiment = Experiment(
    workloads=[workloads.Stream(hours=24)],
    steps=[
        faults.KillDaemon("starter", when=recurring, until=when.victims_rerun()),
        faults.Suspend(when=recurring, until=when.after(60)),
        faults.Vacate(when=recurring, until=when.victims_rerun()),
        faults.Hold(when=recurring, until=when.after(60)),
        faults.KillDaemon("shadow", when=recurring, until=when.victims_rerun()),
    ],
    pool=PoolChange(config={"all": "MAX_DEFAULT_LOG = 250000\nMAX_HISTORY_LOG = 250000"}),
)
