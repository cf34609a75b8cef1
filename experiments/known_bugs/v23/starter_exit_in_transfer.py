"""A starter is told to exit while its job's input arrives, and fails an assertion on its way out.

In the control it is told once the job runs.
"""

from chaos import Case, Experiment, faults, nodes, when, workloads

job = [workloads.Vanilla(jobs=1, input_size=2 << 20)]
slow = faults.LimitBandwidth(
    nodes.access_point(), kbit=4000, when=when.jobs_idle(), until=when.step_landed(2)
)


def stopping(moment: when.Trigger) -> Case:
    return Case(job, [slow, faults.RestartDaemon("starter", nodes.claimed(), fast=True, when=moment)])


experiment = Experiment(
    cases={"trigger": stopping(when.job_transferring_input()), "control": stopping(when.jobs_running())}
)
