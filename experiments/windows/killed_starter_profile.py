"""A job loses its starter. It runs again in a fresh profile, and no profile is left.

Only the starter deletes a profile, and the next one reuses what it finds. So `trigger`, which kills the
starter, is expected to fail. In `control` the job is vacated, and its starter exits in good order.
"""

from chaos import Case, Experiment, faults, when, workloads

job = workloads.Vanilla(jobs=1, load_profile=True)

experiment = Experiment(
    cases={
        "trigger": Case([job], [faults.KillDaemon("starter", until=when.victims_rerun())]),
        "control": Case([job], [faults.Vacate(until=when.victims_rerun())]),
    }
)
