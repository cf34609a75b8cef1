"""The schedd is held up as it frees a finished parallel job's claim, and so misses its only look at it.

In the control it is held up for as long, just before the job's shadow exits.
"""

from chaos import Case, Experiment, faults, when, workloads

job = [workloads.Parallel(ranks=1)]


def held_up_at(point: str) -> Case:
    return Case(job, [faults.CrashAt("schedd", point, action="pause", after=True, until=when.after(25))])


experiment = Experiment(
    cases={
        "trigger": held_up_at("send in DedicatedScheduler::deactivateClaim"),
        "control": held_up_at("send in Scheduler::RecycleShadow"),
    }
)
