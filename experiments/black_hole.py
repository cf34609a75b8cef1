"""An execute node fails every job that it gets, and keeps asking for more.

The jobs have the manual's remedy: a retry, and not on the machine that has just failed them. HTCondor
promises that the pool is as good as before once the node is mended.
"""

from chaos import Experiment, faults, when, workloads

remedy = {
    "max_retries": "3",
    "job_machine_attrs": "Machine",
    "requirements": "TARGET.Machine =!= MY.MachineAttrMachine0",
}

experiment = Experiment(
    workloads=[workloads.Vanilla(9, submit=remedy)], steps=[faults.BlackHole(until=when.after(15))]
)
