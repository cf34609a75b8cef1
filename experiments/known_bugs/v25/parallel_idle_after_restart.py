"""A parallel job that was in the queue when the schedd started never gets a new match.

In the control the schedd stays up.
"""

from chaos import Case, Experiment, faults, when, workloads

job = [workloads.Parallel(ranks=1)]
hold = faults.Hold(until=when.after(20))

experiment = Experiment(
    cases={
        "trigger": Case(job, [hold, faults.KillDaemon("schedd", when=when.after(5))]),
        "control": Case(job, [hold]),
    }
)
