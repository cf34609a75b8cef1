"""Jobs start children of every awkward kind. Then a child crashes, or the job crashes over them.

With dedicated run accounts, HTCondor promises that no process outlives its job.
"""

from chaos import Case, Experiment, faults, workloads

experiment = Experiment(
    cases={
        f"{name}-{workload.kind}": Case([workload], [fault])
        for name, fault in {"child": faults.CrashChild(), "parent": faults.CrashJob()}.items()
        for workload in (workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond(retries=1))
    }
)
