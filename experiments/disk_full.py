"""A disk fills while jobs finish, and is then freed.

Daemons may exit and jobs may fail or go on hold while it is full. HTCondor promises that afterwards the
queue is intact, every daemon is back, and nothing is left behind.
"""

from chaos import Case, Experiment, PoolChange, faults, when, workloads

full = when.gate_open().then(when.after(15))
# A schedd that starts while SPOOL is still full may lose jobs: see docs/known-bugs.md.
slow_restart = PoolChange({"submit": "MASTER_BACKOFF_CONSTANT = 60\nMASTER_BACKOFF_CEILING = 60"})
# A DAG has later jobs, and a record that the full disk has torn would hide the next: see torn_history there.
history_apart = PoolChange({"submit": "HISTORY = $(LOG)/history"})
# StartLog needs a new block while claims remain. Later it could meet exit_with_dynamic_slot there.
many = workloads.Vanilla(jobs=20)
pools = {"SPOOL-vanilla": slow_restart, "SPOOL-dag": slow_restart | history_apart}

experiment = Experiment(
    cases={
        f"{disk.lower()}-{workload.kind}": Case(
            [workload],
            [faults.FillDisk(disk, until=full)],
            pools.get(f"{disk}-{workload.kind}", PoolChange()),
        )
        for disk, chosen in {
            "EXECUTE": [workloads.Vanilla(), workloads.Parallel(), workloads.Dag.diamond(retries=3)],
            "SPOOL": [workloads.Vanilla(), workloads.Dag.diamond()],
            "LOG": [many],
            "EVENT_LOG": [workloads.Vanilla()],
        }.items()
        for workload in chosen
    }
)
