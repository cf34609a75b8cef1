"""Two startds on one machine each start a procd at the same address, and crash on each other's.

In the control they share the master's procd, and both run their job.
"""

from chaos import Case, Experiment, PoolChange, workloads

EXECUTE = "/var/lib/condor/execute2"
SECOND_STARTD = f"""
    STARTD2 = $(STARTD)
    STARTD2_ARGS = -local-name STARTD2
    STARTD2.STARTD_NAME = second
    STARTD2.STARTD_LOG = $(LOG)/StartLog.second
    STARTD2.STARTER_LOG = $(LOG)/StarterLog.second
    STARTD2.STARTD_ADDRESS_FILE = $(LOG)/.startd2_address
    STARTD2.STARTD_CLAIM_ID_FILE = $(LOG)/.startd2_claim_id
    STARTD2.EXECUTE = {EXECUTE}
    DAEMON_LIST = $(DAEMON_LIST) STARTD2
    DC_DAEMON_LIST = + STARTD2
"""
# Job 0 goes to the first startd and job 1 to the second, on the same node.
aimed = 'regexp("ep1", TARGET.Machine) && regexp("second", TARGET.Name) == ($(Process) == 1)'


def case(config: str) -> Case:
    pool = PoolChange(config={"execute": SECOND_STARTD + config}, folders=(EXECUTE,), run_accounts=False)
    return Case([workloads.Vanilla(jobs=2, duration=10, submit={"requirements": aimed})], pool=pool)


experiment = Experiment(cases={"trigger": case("MASTER.USE_PROCD = false"), "control": case("")})
