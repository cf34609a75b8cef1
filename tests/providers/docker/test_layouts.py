"""Pools with several managers or access points: what they refuse, and that their checks can fail."""

import re
from pathlib import Path

import pytest

from chaos.model.errors import InputError
from chaos.providers.spec import load_pool
from tests.command import ROOT, chaos, run

BROKEN = Path(__file__).with_name("broken_topologies.py")
HOST = '[[hosts]]\nname = "one"\naddress = "127.0.0.1"\nroles = ["submit", "execute"]\nsubmit_as = "me"'


@pytest.mark.parametrize("line", ["managers = 2", "schedd_failover = true", "flocking = true"])
def test_a_site_keeps_its_own_roles(pool_file, line):
    with pytest.raises(InputError, match=f"docker.{line.split()[0]} can't go with a site"):
        load_pool(str(pool_file(f"[docker]\n{line}")), site=ROOT / "sites/observatory")


@pytest.mark.parametrize("line", ["managers = 2", "access_points = 2", "ccb = true"])
def test_existing_machines_keep_their_own_roles(pool_file, line):
    with pytest.raises(InputError, match=f"docker.{line.split()[0]}: existing machines"):
        load_pool(str(pool_file(f"[docker]\n{line}\n{HOST}")))


@pytest.mark.pool
def test_the_production_pool_survives_the_loss_of_its_active_manager(tmp_path):
    ran = run(tmp_path, "fail_over_manager", "--pool", "production")
    assert ran.status == 0, ran.output


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize(
    ("case", "pool", "finding"),
    [
        ("two_negotiators", "default", "daemons/two_active"),
        ("no_replication", "default", "daemons/priority_lost"),
        ("no_replication", "next", "daemons/priority_lost"),
        ("no_takeover", "default", "daemons/none_active"),
        ("second_schedd", "default", "jobs/removed"),
    ],
)
def test_a_broken_pool_fails(tmp_path, case, pool, finding):
    ran = run(tmp_path, f"{BROKEN}[{case}]", "--pool", pool)
    assert ran.status == 1, ran.output
    assert finding in ran.findings("error"), ran.output


@pytest.mark.pool
@pytest.mark.matrix
def test_a_kept_pool_has_a_shell_on_each_access_point_and_can_be_audited():
    up = chaos("up", "--pool", "production")
    assert up.returncode == 0, up.stderr
    tag = re.search(r"Pool (r[0-9a-f]{8})", up.stdout)[1]
    try:
        history = chaos("shell", "--pool", tag, "ap2", "--", "condor_history", "-af", "ClusterId", input="")
        assert history.stdout.split() == ["2000001"]
        addresses = chaos("shell", "--pool", tag, "ap", "--", "condor_status", "-af", "MyAddress", input="")
        assert all("CCBID=" in address for address in addresses.stdout.splitlines() or [""])
        audit = chaos("audit", "--pool", "production")
        assert audit.returncode == 0, audit.stdout + audit.stderr
    finally:
        assert chaos("down", "--pool", tag).returncode == 0
