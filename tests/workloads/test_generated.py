import graphlib

import classad2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.condor.classads import quote
from chaos.engine.plan import plan
from chaos.model.errors import InputError
from chaos.workloads import Dag
from chaos.workloads.base import Site

SITE = Site("tag", "/home/chaos/tag/dag", "/var/lib/htcondor-chaos/tag", ["ep1.chaos.test"])
quick = settings(derandomize=True, deadline=None, max_examples=100)


@quick
@given(st.sampled_from(["chain", "diamond", "fanout", "layers"]), st.integers(1, 60))
def test_every_shape_has_its_nodes_and_no_cycle(shape, jobs):
    bundle = Dag(shape, jobs).bundle(SITE)
    assert len(set(bundle.dag_nodes)) == len(set(bundle.tasks.values())) == jobs
    graph = {
        node: {parent for parent, child in bundle.dag_edges if child == node} for node in bundle.dag_nodes
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(bundle.dag_nodes)
    assert bundle.files[bundle.main].count(b'gate="1"') >= Dag(shape, jobs).width


def test_a_diamond_is_one():
    edges = {(parent[-1], child[-1]) for parent, child in Dag.diamond().bundle(SITE).dag_edges}
    assert edges == {("0", "1"), ("0", "2"), ("1", "3"), ("2", "3")}


@quick
@given(st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"])))
def test_any_text_stays_text_in_a_classad(text):
    assert classad2.ExprTree(quote(text)).eval() == text


def test_a_parameter_reaches_the_workloads_that_have_it():
    cases = plan(
        ["baseline"], parameters=["count=9", "dag.jobs=30", "ranks=3", "input_size=2MB", "shape=fan-out"]
    )
    vanilla, parallel, dag = (case.workloads[0] for case in cases)
    assert (vanilla.jobs, parallel.ranks, dag.jobs, dag.shape, dag.input_size) == (
        9,
        3,
        30,
        "fanout",
        2 << 20,
    )


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ("duraton=3", "Did you mean 'duration'"),
        ("jobs", "KEY=VALUE"),
        ("jobs=many", "a whole number"),
        ("jobs=0", "from 1 to 100000"),
        ("duration=nan", "should be a number"),
        ("shape=dimond", "Did you mean 'diamond'"),
        ("scripts=maybe", "true or false"),
    ],
)
def test_a_bad_parameter_is_refused(parameter, message):
    with pytest.raises(InputError, match=f"-p {parameter}: .*{message}"):
        plan(["baseline"], parameters=[parameter])


def test_shards_share_the_cases_out():
    shares = [[case.id for case in plan(["all"], shard=f"{number}/3")] for number in (1, 2, 3)]
    assert sorted(case for share in shares for case in share) == sorted(case.id for case in plan(["all"]))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
