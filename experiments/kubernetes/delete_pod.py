"""An execute node's pod is taken away under running jobs, and comes back empty. They run again elsewhere."""

from chaos import Case, Experiment, Promise, faults, when, workloads

rerun = when.victims_rerun()
steps = {
    "deleted": faults.DeletePod(until=rerun),
    "evicted": faults.EvictPod(until=rerun),
    "out-of-grace": faults.DeletePod(grace=2, overrun=True, until=rerun),
}

experiment = Experiment(
    cases={
        name: Case([workloads.Vanilla(jobs=4)], [step], promises=[Promise.ONLY_VICTIMS_RERUN])
        for name, step in steps.items()
    }
)
