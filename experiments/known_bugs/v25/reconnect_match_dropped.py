"""A restarted schedd forgets a job that waits its turn to reconnect, and starts it again without ending it.

That takes an outage of six ALIVE_INTERVALs, well within the lease. In the control the outage is shorter.
"""

from chaos import Case, Experiment, PoolChange, Promise, faults, when, workloads

# The delay stands for a long line of shadows to start.
pool = PoolChange({"submit": "ALIVE_INTERVAL = 10\nJOB_START_DELAY = 15"}, lease=200)


def down_for(seconds: int) -> Case:
    outage = faults.KeepDown("schedd", crash=True, when=when.jobs_settled(), until=when.after(seconds))
    return Case([workloads.Vanilla(jobs=2)], [outage], pool, [Promise.NO_RERUN])


experiment = Experiment(cases={"trigger": down_for(70), "control": down_for(5)})
