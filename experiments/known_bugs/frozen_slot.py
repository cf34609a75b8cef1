"""The starter of a suspended job dies. Under cgroup v1 nothing thaws the job, and no signal can end it.

The slot looks free, and its next job freezes as it joins the same cgroup. In the control the job is continued
before its starter dies.
"""

from chaos import Case, Experiment, PoolChange, faults, nodes, when, workloads

job, pool = [workloads.Vanilla(jobs=1)], PoolChange(cgroups=True)


def killing(suspension_ends: when.Trigger, moment: when.Trigger) -> Case:
    kill = faults.KillDaemon("starter", nodes.of_step(1), when=moment)
    return Case(job, [faults.Suspend(until=suspension_ends), kill], pool)


experiment = Experiment(
    cases={
        "trigger": killing(when.step_undone(2), when.jobs_suspended()),
        "control": killing(when.after(5), when.victims_continued()),
    }
)
