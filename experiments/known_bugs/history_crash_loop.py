"""A killed schedd left a job's half-written history file. The next one crash-loops on it (HTCONDOR-2902).

The control keeps per-job history too, with no such file.
"""

from chaos import Case, Experiment, PoolChange, faults, when, workloads

FOLDER = "/var/lib/condor/history.d"
job = [workloads.Vanilla(jobs=1)]
pool = PoolChange(config={"submit": f"PER_JOB_HISTORY_DIR = {FOLDER}"}, folders=(FOLDER,))

experiment = Experiment(
    cases={
        "trigger": Case(job, [faults.LeaveHistoryDraft(until=when.gate_open().then(when.after(30)))], pool),
        "control": Case(job, pool=pool),
    }
)
