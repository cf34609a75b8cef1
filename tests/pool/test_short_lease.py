"""The shadow counts a lease from its starter's last update, so short timers must shorten both."""

import pytest

pytestmark = [pytest.mark.pool, pytest.mark.matrix]

RESET = """
    from dataclasses import dataclass

    from chaos.model.events import Code
    from chaos.model.excuses import Effect

    @dataclass(frozen=True)
    class Reset(faults.Fault):
        kind = "reset"

        def inject(self, target):
            for node in target.pool.job_nodes:
                target.run("ss", "--kill", "dst", target.pool.address_of(node, seen_from=target.node))

        def confirm(self, target):
            return "the connections were reset" if target.victims_logged(Code.DISCONNECTED) else None

        def excuses(self, target):
            return target.for_runs(Effect.DISCONNECT)

    def after_a_quiet_lease(seconds, **change):
        step = Reset(when=when.jobs_running() & when.after(2 * seconds + 20), until=when.after(seconds + 10))
        promises = [Promise.NO_RERUN, Promise.RECONNECT]
        # Left to end by itself, the job would meet known_bugs/reconnect_loses_output.
        steps = [step, faults.Remove(when=when.after(seconds + 20))]
        return Experiment([workloads.Vanilla(1)], steps, pool=PoolChange(**change), promises=promises)
"""


@pytest.mark.parametrize("pool", ["default", "next"])
@pytest.mark.parametrize("lease", [0, 90])
def test_a_quiet_job_survives_a_reset_of_its_connection(run_source, pool, lease):
    ran = run_source(
        f"{RESET}\n    experiment = after_a_quiet_lease({lease or 20}, lease={lease})", "--pool", pool
    )
    assert ran.status == 0, ran.output


def test_with_the_stock_interval_between_updates_it_would_run_again(run_source):
    stock = {"all": "STARTER_UPDATE_INTERVAL = 300"}
    ran = run_source(f"{RESET}\n    experiment = after_a_quiet_lease(20, config={stock})")
    assert ran.status == 1, ran.output
    assert b"remaining: EXPIRED" in next(ran.folder.glob("*/nodes/ap/log/ShadowLog")).read_bytes()
