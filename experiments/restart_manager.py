"""The central manager is off for half a minute.

HTCondor promises that running jobs don't notice, and that matchmaking resumes when it is back.
"""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond()],
    steps=[faults.KillNode(nodes.manager(), until=when.after(30))],
    promises=[Promise.NO_RERUN],
)
