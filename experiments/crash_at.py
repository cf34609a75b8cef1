"""The schedd is killed between two writes: it has logged a submission, and has yet to sync it or say so."""

from chaos import Experiment, faults, workloads

experiment = Experiment(
    workloads=[workloads.Vanilla(jobs=2)],
    steps=[faults.CrashAt("schedd", "fsync of job_queue.log in Transaction::Commit from do_Q_request")],
)
