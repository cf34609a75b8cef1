"""What every provider must do. A new one adds a row to `POOL_FILES`."""

import json
import signal
import subprocess
import sys

import pytest

from chaos.engine.runner import new_tag
from chaos.model.errors import InputError, Unsupported
from chaos.model.topology import Role
from chaos.pool import forming
from chaos.pool.capabilities import Capability
from chaos.pool.power import PowerState
from chaos.providers import provider_of, providers
from chaos.providers.existing.visits import _reserved
from chaos.providers.spec import load_pool
from chaos.scenario.changes import PoolChange
from chaos.workflows import upkeep
from chaos.workflows.audit import audit
from tests.command import ROOT

_DIES = """
import os, signal, sys
from chaos.providers import provider_for
from chaos.providers.spec import load_pool
from chaos.scenario.changes import PoolChange

provider_for(load_pool(sys.argv[1]), print).pool(sys.argv[2], PoolChange()).bring_up()
os.kill(os.getpid(), signal.SIGKILL)
"""


def _containers(request):
    return request.getfixturevalue("pool_file")(
        f'name = "{new_tag()}"\nclock = 5\n[docker]\nexecute_nodes = 1'
    )


def _hosts(request):
    farm = request.getfixturevalue("farm")
    request.getfixturevalue("monkeypatch").setenv("XDG_STATE_HOME", farm.env["XDG_STATE_HOME"])
    request.addfinalizer(let_go_of_hosts)
    return farm.pool_file()


def let_go_of_hosts():
    """A harness has them for as long as it lives, and this one lives on."""
    while _reserved:
        _reserved.popitem()[1].close()


def _pods(request):
    before = f'name = "{new_tag()}"\nclock = 5\n[docker]\nexecute_nodes = 1'
    return request.getfixturevalue("cluster").pool_file(before=before)


POOL_FILES = {"DockerProvider": _containers, "ExistingProvider": _hosts, "KubernetesProvider": _pods}
# `heal` removes every abandoned pool, so tests that leave one take turns.
_GROUPS = {"DockerProvider": "heal", "ExistingProvider": "farm"}


def spec_of(request, provider):
    loaded = load_pool(str(POOL_FILES[provider](request)))
    assert type(provider_of(loaded)).__name__ == provider
    return loaded


@pytest.fixture(
    params=[
        pytest.param(name, marks=[pytest.mark.pool, pytest.mark.xdist_group(_GROUPS.get(name, name))])
        for name in POOL_FILES
        if name != "KubernetesProvider"  # tests/kubernetes has the cluster, and runs these tests on it
    ]
)
def spec(request):
    return spec_of(request, request.param)


def test_every_provider_is_held_to_the_contract():
    assert sorted(provider.__name__ for provider in providers()) == sorted(POOL_FILES)


def test_a_pool_comes_up_as_its_topology_says_and_leaves_nothing(spec):
    provider = provider_of(spec)
    assert bool(provider.terms()) == provider.shared
    assert provider.side_by_side(None) >= 1
    provider.prepare()
    pool = provider.pool(new_tag(), PoolChange())
    try:
        pool.bring_up()
        forming.await_formed(pool)
        assert pool.shared == provider.shared
        assert [(place.name, place.roles) for place in pool.topology] == [
            (n.name, n.roles) for n in pool.nodes
        ]
        assert pool.access_point.queue() == ()
        for node in pool.nodes:
            before, told, after = pool.clock.now(), node.host.ask("now"), pool.clock.now()
            assert before - 1 <= node.record().pool_time(told) <= after + 1
            assert node.facts.version and node.daemons("master") and node.record().time_map
            assert node.host.run(["sh", "-c", "exit 3"]).status == 3
    finally:
        assert pool.teardown() == []
    assert pool.tag not in [kept.tag for kept in upkeep.kept_pools()]


@pytest.mark.matrix
def test_what_it_does_not_withhold_it_can_do(spec):
    provider = provider_of(spec)
    pool, release = provider.pool(new_tag(), PoolChange()), provider.release()
    try:
        pool.bring_up()
        node = pool.with_role(Role.EXECUTE)[0]
        assert (release is None) == (Capability.REPLACE in node.withheld)
        if release:
            node.host.write(marker := f"{node.setting('LOG')}/marker", b"kept")
            node.host.write("/var/tmp/marker", b"lost")
            assert pool.replace(node, release) is None
            assert (node.host.read(marker), node.host.read("/var/tmp/marker")) == (b"kept", None)
        else:
            with pytest.raises(Unsupported):
                node.grant("replace_node", [Capability.REPLACE])
        if node.power is None:
            with pytest.raises(Unsupported):
                _ = node.switch
            return
        for switch, state in ((node.switch.pause, PowerState.PAUSED), (node.switch.kill, PowerState.OFF)):
            for change, wanted in ((switch, state), (node.switch.start, PowerState.RUNNING)):
                change()
                change()
                assert node.switch.state() is wanted
    finally:
        assert pool.teardown() == []


@pytest.mark.matrix
def test_a_kept_pool_can_be_audited_and_entered_until_it_is_taken_down(spec):
    provider, said = provider_of(spec), []
    pool, _ = upkeep.bring_up(spec, print)
    try:
        (kept,) = upkeep.kept_pools(pool.tag)
        assert (kept.provider, kept.pool) == (type(provider), spec.name)
        assert any(pool.tag in text for _, text in provider.doctor())
        findings, looked_at = audit(spec, wait=30)
        assert sorted(looked_at) == sorted(node.name for node in pool.nodes)
        assert {found.code for found in findings} <= {"run_on_pool"}
        for name in kept.shells:
            argv = upkeep.shell_command(pool.tag, name, ["hostname", "-f"], root=True, terminal=False)
            assert subprocess.check_output(argv, input="", text=True).strip() == pool.node(name).machine
        with pytest.raises(InputError, match="no node"):
            upkeep.shell_command(pool.tag, "elsewhere", [], root=False, terminal=False)
    finally:
        assert upkeep.down(pool.tag, said.append) == []
    assert pool.tag in said[0]
    assert not any(pool.tag in text for _, text in provider.doctor())


@pytest.mark.matrix
def test_doctor_sees_what_a_dead_harness_left_and_heal_removes_it(spec):
    provider, tag = provider_of(spec), new_tag()
    died = subprocess.run([sys.executable, "-c", _DIES, spec.source, tag], cwd=ROOT, check=False)
    try:
        assert died.returncode == -signal.SIGKILL
        assert any(tag in text for well, text in provider.doctor() if not well)
    finally:
        assert provider.heal(print) == []
    assert tag not in json.dumps(list(provider.doctor()))
