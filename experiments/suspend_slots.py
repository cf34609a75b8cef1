"""Running jobs are suspended and continued, first by command and then by the startd's policy.

HTCondor promises that a suspended job keeps its slot and its work: it goes on where it stopped. It makes no
such promise for parallel jobs, which it evicts instead.
"""

from chaos import Experiment, Promise, faults, nodes, when, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(), workloads.Dag.diamond()],
    steps=[
        faults.Suspend(nodes.execute(busy=True), until=when.after(5)),
        faults.SuspendByPolicy(nodes.execute(busy=True), when=when.victims_continued(), until=when.after(5)),
    ],
    promises=[Promise.NO_RERUN],
)
