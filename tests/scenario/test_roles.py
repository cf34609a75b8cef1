"""Selectors find a role wherever it runs now."""

from dataclasses import replace

import pytest

from chaos import PoolChange, nodes, when
from chaos.model.case import FaultRecord, NodeRecord
from chaos.providers.docker.layout import lay_out
from chaos.providers.spec import load_pool
from chaos.scenario.situation import Situation
from chaos.scenario.when import Wait

TOPOLOGY = lay_out(load_pool("production"), PoolChange(schedd_failover=True, flocking=True))
AT_FIRST = Situation(
    0,
    [NodeRecord(place.name, place.roles) for place in TOPOLOGY],
    topology=TOPOLOGY,
    on_duty={"cm", "ap"},
    submitted_to=("ap", "ap2"),
)
FAILED_OVER = replace(AT_FIRST, on_duty={"cm2", "ap-spare"})


@pytest.mark.parametrize(
    ("selector", "at_first", "later"),
    [
        (nodes.manager(), ["cm"], ["cm2"]),
        (nodes.manager(standby=True), ["cm2"], ["cm"]),
        (nodes.access_point(), ["ap", "ap2"], ["ap2", "ap-spare"]),
        (nodes.access_point(workload=1), ["ap"], ["ap-spare"]),
        (nodes.access_point(workload=2), ["ap2"], ["ap2"]),
        (nodes.access_point(standby=True), ["ap-spare"], ["ap"]),
        (nodes.named("cm"), ["cm"], ["cm"]),
    ],
    ids=str,
)
def test_a_selector_follows_its_role(selector, at_first, later):
    assert (selector.candidates(AT_FIRST), selector.candidates(FAILED_OVER)) == (at_first, later)


def test_an_access_point_with_no_workload_is_left_alone():
    assert nodes.access_point().candidates(replace(AT_FIRST, submitted_to=("ap2",))) == ["ap2"]


@pytest.mark.parametrize(("node", "holds"), [("cm", True), ("ap", True), ("ap2", False), ("ep1", False)])
def test_only_a_shared_role_fails_over(node, holds):
    wait = Wait(0, FaultRecord(1, "kill_node", "", node))
    assert not when.failed_over().holds(AT_FIRST, wait)
    assert when.failed_over().holds(FAILED_OVER, wait) is holds
