"""Running jobs are suspended and continued, first by command and then by the startd's policy.

HTCondor promises that a suspended job keeps its slot and its work: it goes on where it stopped.
"""

from chaos import Case, Experiment, Promise, faults, when, workloads

pause, once = when.after(5), [Promise.NO_RERUN]
both = [faults.Suspend(until=pause), faults.SuspendByPolicy(when=when.victims_continued(), until=pause)]

experiment = Experiment(
    cases={
        "vanilla": Case([workloads.Vanilla()], both, promises=once),
        # condor_suspend evicts a parallel job, so only the policy can suspend one.
        "parallel": Case([workloads.Parallel()], [faults.SuspendByPolicy(until=pause)], promises=once),
        "dag": Case([workloads.Dag.diamond()], both, promises=once),
    }
)
