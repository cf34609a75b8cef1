"""The negotiator tells the startd of each match. A partitionable slot then stays Matched for ever.

No fault is needed. The request for the claim cancels the match's timer, and only the new dynamic slot changes
its state. The control has static slots.
"""

from chaos import Case, Experiment, PoolChange, workloads

jobs = [workloads.Vanilla(jobs=4)]
# Without the second line, the notice is harmless whenever the schedd's request overtakes it.
informing = {"manager": "NEGOTIATOR_INFORM_STARTD = true\nNEGOTIATOR_USE_NONBLOCKING_STARTD_CONTACT = false"}

experiment = Experiment(
    cases={
        "trigger": Case(jobs, pool=PoolChange(informing, slots="partitionable")),
        "control": Case(jobs, pool=PoolChange(informing, slots="static")),
    }
)
