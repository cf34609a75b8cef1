"""The schedd starts while SPOOL is full. It replaces its job queue with a cut-off copy, and jobs vanish.

In the control the master waits, and the schedd starts only after space has been freed.
"""

from chaos import Case, Experiment, PoolChange, faults, when, workloads

jobs = [workloads.Vanilla(jobs=4)]
fill = [faults.FillDisk("SPOOL", until=when.gate_open().then(when.after(20)))]
wait = {"submit": "MASTER_BACKOFF_CONSTANT = 60\nMASTER_BACKOFF_CEILING = 60"}

experiment = Experiment(
    cases={"trigger": Case(jobs, fill), "control": Case(jobs, fill, PoolChange(wait))},
)
