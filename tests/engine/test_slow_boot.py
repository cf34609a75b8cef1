"""A machine's boot is no part of HTCondor's timers, so a step that boots one is given that time too."""

from types import SimpleNamespace

import pytest

from chaos import faults
from chaos.engine import steps
from chaos.faults.base import Target
from chaos.pool.clock import PoolClock
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.spec import HostSpec

PATIENCE = 225


@pytest.mark.parametrize(
    ("fault", "boot", "seen"),
    [
        (faults.Reboot(), 500, True),
        (faults.RestartNode(), 500, True),
        (faults.Reboot(), 1000, False),
        (faults.RestartService(), 500, False),
    ],
    ids=str,
)
def test_a_boot_may_take_the_hosts_boot_timeout(monkeypatch, fault, boot, seen):
    now = SimpleNamespace(seconds=0)
    monkeypatch.setattr(PoolClock, "now", lambda _: now.seconds)
    monkeypatch.setattr(type(fault), "confirm", lambda *_: "it is back" if now.seconds >= boot else None)
    node = Remote(HostSpec(name="vm", transport="local", sudo=False, boot_timeout=600)).node
    pool = SimpleNamespace(clock=PoolClock(), timers=SimpleNamespace(patience=PATIENCE))
    observer = SimpleNamespace(await_news=lambda: setattr(now, "seconds", now.seconds + 10))
    injection = SimpleNamespace(fault=fault, target=Target(pool, node, "step", [], None))
    assert bool(steps.Steps._confirm(SimpleNamespace(_pool=pool, _observer=observer), injection)) == seen
