"""A held job is released before its shadow has exited. The schedd leaves it off its list of runnable jobs.

In the control it is released once the shadow has gone.
"""

from chaos import Case, Experiment, faults, when, workloads

job = [workloads.Vanilla(jobs=1)]
# Long enough for a negotiation, for which the schedd makes that list.
slow = faults.CrashAt("shadow", "write from BaseShadow::logEvictEvent", action="pause", until=when.after(15))


def released(moment: when.Trigger) -> Case:
    return Case(job, [slow, faults.Hold(early=True, until=moment)])


experiment = Experiment(
    cases={
        "trigger": released(when.step_landed(1)),
        "control": released(when.step_undone(1).then(when.after(5))),
    }
)
