"""Something keeps a job's profile open as the job ends. Once nothing holds it, the profile is gone.

In `trigger` the holder is SYSTEM, which HTCondor can't end. The starter tries to delete the profile once, so
this case is expected to fail. In `control` the holder is a child of the job, which crashes. HTCondor tracks
that child by its login and ends it first.
"""

from chaos import Case, Experiment, faults, when, workloads

job = workloads.Vanilla(jobs=1, load_profile=True)
# The starter deletes the profile some time after the job's end is logged.
starter_done = when.victims_exit().then(when.after(20))

experiment = Experiment(
    cases={
        "trigger": Case([job], [faults.HoldProfile(until=starter_done)]),
        "control": Case([job], [faults.CrashJob(children=["holding_profile", "double_forked"])]),
    }
)
