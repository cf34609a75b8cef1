"""What a fault tells the engine, and what it keeps between its hooks. No node is asked anything."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from chaos import faults
from chaos.faults import Capability, Target
from chaos.model.case import Role
from chaos.model.errors import Unsupported
from chaos.pool.live import Node
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.spec import HostSpec


@dataclass(frozen=True)
class Idle(faults.Fault):
    kind = "idle"

    def inject(self, target):
        raise AssertionError

    def confirm(self, target):
        raise AssertionError


@dataclass(frozen=True)
class Mode:
    bits: int


def node(name="ep1", address="127.0.0.2"):
    return Node(name, (Role.EXECUTE,), SimpleNamespace(os="linux"), address)


def target():
    nodes = {"ep1": node(), "ep2": node("ep2", "127.0.0.3")}
    pool = SimpleNamespace(nodes=nodes.values(), node=nodes.get, login_ports=[22])
    pool.address_of = lambda other, seen_from: other.address
    return Target(pool, nodes["ep1"], "step", ["1.0"], None)


@pytest.mark.parametrize(("answer", "hits"), [(Mode(0), True), (True, True), ([1], True), (None, False)])
def test_aim_may_answer_with_a_value_or_as_it_used_to(answer, hits):
    class Looks(Idle):
        def aim(self, target):
            return answer

    assert target().take_aim(Looks()) is hits


def test_the_later_hooks_get_what_aim_returned():
    class Looks(Idle):
        def aim(self, target):
            return Mode(0o755)

    aimed = target()
    aimed.take_aim(Looks())
    assert aimed.aimed(Mode) == Mode(0o755)


def test_a_subclass_from_the_first_release_still_shares_notes_with_its_parent():
    @dataclass(frozen=True)
    class AlsoTheGateway(faults.Partition):
        def aim(self, target):
            if not super().aim(target):
                return False
            target.notes["peers"] = [*target.notes["peers"], "127.0.0.9"]
            return True

    aimed, commands = target(), []
    aimed.run = lambda *argv: commands.append(" ".join(argv))
    assert aimed.take_aim(AlsoTheGateway())
    AlsoTheGateway().inject(aimed)
    assert "ip saddr { 127.0.0.3, 127.0.0.9 }" in commands[0]


def test_a_users_fault_asks_for_a_capability_as_ours_do():
    class Freezes(Idle):
        needs = (Capability.PAUSE,)

    Idle().require(node())
    with pytest.raises(Unsupported, match="idle needs a provider that can switch ep1 off"):
        Freezes().require(node())


@pytest.mark.parametrize(
    ("fault", "keys"),
    [
        (faults.KillNode(), ["kill", "state"]),
        (faults.StopNode(), ["down", "state"]),
        (faults.RestartNode(), ["down", "kill", "state"]),
        (faults.PauseNode(), ["pause", "state"]),
    ],
)
def test_a_host_has_the_capabilities_that_it_has_commands_for(fault, keys):
    def having(given):
        commands = {key: ["true"] for key in ("up", *given)}
        return Remote(HostSpec(name="vm", transport="local", command=commands)).node

    having(keys).grant(fault.kind, fault.needs)
    for key in keys:
        with pytest.raises(Unsupported, match=f"{fault.kind} needs a '{key}' command for vm"):
            having(set(keys) - {key}).grant(fault.kind, fault.needs)
