"""A parallel job of two procs completes, and the spool folders of its second proc stay.

No fault is needed. The control has the same two ranks in one proc.
"""

from chaos import Case, Experiment, workloads

spooled = {"My.JobRequiresSandbox": "true"}  # condor_submit's own choice for a parallel job

experiment = Experiment(
    cases={
        "trigger": Case([workloads.Parallel(ranks=1, procs=2, submit=spooled)]),
        "control": Case([workloads.Parallel(ranks=2, procs=1, submit=spooled)]),
    }
)
