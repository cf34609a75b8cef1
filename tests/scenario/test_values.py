"""A wrong value is refused where it is written."""

import pytest

from chaos import Experiment, PoolChange, faults, nodes, when, workloads
from chaos.model.errors import InputError


def steps(*steps):
    return Experiment([workloads.Vanilla()], steps)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: when.after("30"), "number of seconds, 0 or more, not '30'"),
        (lambda: when.after(-3), "not -3"),
        (lambda: when.after(float("nan")), "not nan"),
        (lambda: when.after(10**5000), "not one that large"),
        (lambda: when.pool_calm(float("inf")), "not inf"),
        (lambda: when.jobs_running("2"), "whole number"),
        (lambda: when.jobs_running(1.5), "whole number"),
        (lambda: when.step_undone(0), "from 1"),
        (lambda: when.victims_rerun() and when.after(3), "a & b"),
        (lambda: when.victims_rerun() or when.after(3), "a & b"),
        (lambda: not when.now(), "a & b"),
        (lambda: when.now() & 30, "should be a trigger"),
        (lambda: when.now().then(when.gate_open), "should be a trigger"),
        (lambda: nodes.execute(busy="no"), "True or False"),
        (lambda: nodes.of_rank("0"), "whole number"),
        (lambda: nodes.named(1), "text"),
        (lambda: PoolChange(slots="statik"), "Did you mean 'static'"),
        (lambda: PoolChange(cpus=-1), "from 1 to 64"),
        (lambda: PoolChange(execute_nodes="3"), "whole number"),
        (lambda: PoolChange(lease=-1), "seconds"),
        (lambda: PoolChange(config="A = 1"), "text by role"),
        (lambda: PoolChange(config={"all": {"A": 1}}), "should be text"),
        (lambda: PoolChange(folders="/data"), "a list"),
        (lambda: PoolChange(folders=["data"]), "starts with /"),
        (lambda: PoolChange(small_disks=["SPOL"]), "Did you mean 'SPOOL'"),
        (lambda: PoolChange(run_accounts="no"), "True or False"),
        (lambda: steps(faults.KillNode(nodes.of_step(9))), "no such step"),
        (lambda: steps(faults.KillNode(nodes.of_step(1))), "doesn't come before it"),
        (lambda: steps(faults.KillNode(when=when.now() & when.step_landed(1))), "doesn't come before it"),
        (lambda: steps(faults.KillNode(until=when.step_undone(2))), "no such step"),
    ],
)
def test_a_wrong_value(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_fault_may_last_until_a_later_step():
    overlapping = (faults.PauseNode(until=when.step_landed(2)), faults.KillNode(nodes.of_step(1)))
    assert steps(*overlapping).cases["vanilla"].steps == overlapping
