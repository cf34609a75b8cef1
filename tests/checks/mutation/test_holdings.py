"""A cgroup or a mount that stays held never passes, even if no process shows it."""

import pytest

from chaos.model.findings import verdict_of
from tests.checks.mutation.test_mutations import findings_after, recorded

__all__ = ["recorded"]
SLOT = "/sys/fs/cgroup/freezer/htcondor/_var_lib_condor_execute_slot1_1@ep1"
MOUNT = {"kind": "mount", "path": "/var/lib/condor/execute/dir_77"}


def cgroup(**state):
    return {"kind": "cgroup", "path": SLOT, **state}


def holding(after, before=()):
    def damage(copy):
        copy.before["nodes"][copy.node]["holdings"] = before
        copy.after["nodes"][copy.node]["holdings"] = after

    return damage


DAMAGE = {
    "frozen_and_empty": (holding([cgroup(frozen=True)]), "cgroup_held"),
    "frozen_with_a_process": (holding([cgroup(frozen=True, pids=[77])]), "cgroup_held"),
    "with_a_process_that_no_listing_has": (holding([cgroup(pids=[77])]), "cgroup_held"),
    "frozen_since_the_baseline": (holding([cgroup(frozen=True)], [cgroup()]), "cgroup_held"),
    "still_mounted": (holding([MOUNT]), "mount_held"),
    "not_listed_after": (holding(None), "probe_failed"),
    "not_listed_before": (holding([], None), "probe_failed"),
}
LEGAL = {
    "The slot's next starter replaces an empty cgroup.": holding([cgroup()]),
    "What was mounted before the case is none of its jobs'.": holding([MOUNT], [MOUNT]),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_holding_never_passes(recorded, tmp_path, kind):
    damage, code = DAMAGE[kind]
    for findings in findings_after(damage, recorded, tmp_path).values():
        assert verdict_of(findings) != "pass"
        assert f"allocations/{code}" in {one.signature for one in findings}


@pytest.mark.parametrize("reason", LEGAL)
def test_a_legal_holding_passes(recorded, tmp_path, reason):
    found = findings_after(LEGAL[reason], recorded, tmp_path)
    assert {verdict_of(findings) for findings in found.values()} == {"pass"}
