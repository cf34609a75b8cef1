"""The example site in real pools."""

import json

import pytest

from chaos.engine.runner import new_tag
from chaos.providers import provider_for
from chaos.providers.docker.machine import is_podman
from chaos.providers.spec import load_pool
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import engine
from chaos.workflows.explore.recorded import recorded_cases
from tests.command import chaos, run
from tests.site.made import OBSERVATORY, observatory

pytestmark = pytest.mark.pool


def config(ran, node, case=0):
    folder = ran.folder / ran.result["cases"][case]["evidence"]
    return json.loads((folder / "nodes" / node / "config.json").read_text())


def test_a_site_runs_unedited_and_its_rules_skip_the_parallel_case(tmp_path):
    ran = run(tmp_path / "run", "kill_execute", "--site", OBSERVATORY, "--clock", 5)
    assert ran.status == 0, ran.output
    assert ran.verdicts == {
        "kill_execute[vanilla]": "pass",
        "kill_execute[parallel]": "skipped",
        "kill_execute[dag]": "pass",
    }
    assert '"The racks have no interconnect for MPI."' in ran.output
    assert config(ran, "ap")["SPOOL"] == "/data/condor/spool"
    kept = {
        "EXECUTE": "/frames/execute",
        "LOG": "/data/condor/log",
        "CONDOR_HOST": "pool.sky.test",
        "FULL_HOSTNAME": "rack02.sky.test",
        "ALLOW_ADVERTISE_STARTD": "pool@sky.test/rack0*.sky.test",
    }
    assert kept.items() <= config(ran, "ep2").items()
    assert "imaging.vera" in next(ran.folder.glob("*vanilla/nodes/cm/log/NegotiatorLog")).read_text()
    said = " ".join(ran.result["cases"][0]["not_tested"])
    assert "NETWORK_INTERFACE was * instead of bond0" in said and "cgroups" not in said
    assert "UPDATE_INTERVAL was 4 instead of 240" in said
    assert not any(name in said for name in ("ENABLE_IPV6", "DAEMON_LIST", "ALLOW", "SPOOL"))
    assert recorded_cases(ran.folder, None)[0].pool(None, None).site == str(OBSERVATORY.resolve())
    assert "bond0" in ran.output and "bond0" in (ran.folder / "report.html").read_text()


def test_missing_paths_stop_the_run_before_any_pool(tmp_path):
    folder = observatory(tmp_path, {"submit/etc/condor/teams.map": None})
    (folder / "execute/opt/observatory/bin/enter-job").chmod(0o644)
    (folder / "execute/opt/observatory/bin/probe-disk").write_text("#!/usr/bin/env tclsh\n")
    done = chaos("run", "baseline", "--site", folder, "--out", tmp_path / "run")
    assert done.returncode == 2 and not (tmp_path / "run").exists()
    assert (
        "50-rules.conf:3: " in done.stderr
        and f"Put it at {folder}/submit/etc/condor/teams.map" in done.stderr
    )
    assert "chmod +x" in done.stderr and "needs tclsh" in done.stderr


@pytest.mark.matrix
def test_a_site_with_no_dedicated_scheduler_skips_the_parallel_case(tmp_path):
    rule = {"submit/etc/condor/config.d/60-any.conf": "SUBMIT_REQUIREMENT_Serial = true\n"}
    ran = run(tmp_path / "run", "baseline[parallel]", "--site", observatory(tmp_path, rule), "--clock", 5)
    assert ran.verdicts == {"baseline[parallel]": "skipped"} and "names no DedicatedScheduler" in ran.output


@pytest.mark.matrix
def test_a_line_that_htcondor_refuses_is_named_once_in_the_users_own_file(tmp_path):
    folder = observatory(tmp_path, {"all/etc/condor/config.d/30-typo.conf": "A = 1\nno equals sign\n"})
    done = chaos("run", "baseline", "--site", folder, "--out", tmp_path / "run")
    assert done.returncode == 2 and "Line 2" in done.stderr
    assert done.stderr.count(f"{folder}/all/etc/condor/config.d/30-typo.conf") == 1


@pytest.mark.matrix
def test_a_host_that_the_sites_list_leaves_out_is_refused(tmp_path):
    folder = observatory(tmp_path)
    (folder / "site.toml").write_text((folder / "site.toml").read_text().replace("rack02", "rack20"))
    ran = run(tmp_path / "run", "baseline[vanilla]", "--site", folder, "--clock", 5)
    assert ran.status == 3
    assert "the startd on ep2" in ran.output and "ADVERTISE_STARTD" in ran.output


@pytest.mark.matrix
def test_names_resolve_both_ways_and_nothing_leads_out():
    pool = provider_for(load_pool("default", site=OBSERVATORY), print).pool(new_tag(), PoolChange())
    try:
        pool.bring_up()
        host, manager = pool.node("ep1").host, pool.node("cm").address
        assert host.run(["getent", "hosts", "pool.sky.test"]).text.split()[0] == manager
        assert host.run(["getent", "hosts", manager]).text.split()[1] == "dome.sky.test"
        assert host.run(["grep", "^hosts:", "/etc/nsswitch.conf"]).text.split() == ["hosts:", "files"]
        routes = host.run(["ip", "route"]).text
        assert routes.startswith("10.213.") and "default" not in routes
        options = engine().inspect_network(f"chaos-{pool.tag}")["Options"]
        assert is_podman() or options == {"com.docker.network.bridge.inhibit_ipv4": "true"}
    finally:
        assert pool.teardown() == []


@pytest.mark.matrix
def test_a_site_with_passwords_addresses_and_a_second_folder_of_files(tmp_path):
    files = {
        "all/etc/condor/config.d/10": "CONDOR_HOST = 192.0.2.1\nLOCAL_CONFIG_DIR = /etc/condor/more.d\n",
        "all/etc/condor/more.d/zz": """
            SEC_DEFAULT_AUTHENTICATION_METHODS = FS, PASSWORD, KERBEROS
            SEC_PASSWORD_FILE = /etc/condor/pool_password
            ALLOW_WRITE = 192.0.2.0/24
            STARTD.UPDATE_INTERVAL = 900
            SLOT_TYPE_1 = cpus=3
            NUM_SLOTS_TYPE_1 = 2
            SLOT1_USER = guest1
            """,
    }
    for name, text in files.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True)
        (tmp_path / "site" / name).write_text(text)
    ran = run(tmp_path / "run", "baseline[vanilla]", "--site", tmp_path / "site", "--clock", 5)
    assert ran.status == 0, ran.output
    assert config(ran, "ep1")["STARTD.UPDATE_INTERVAL"] == "4"
    said = " ".join(ran.result["cases"][0]["not_tested"])
    assert all(words in said for words in ("instead of 192.0.2.1", "KERBEROS", "the site's addresses"))


@pytest.mark.matrix
def test_a_site_is_upgraded_node_by_node(tmp_path):
    options = [
        "--site",
        OBSERVATORY,
        "--way-back",
        "skip",
        "--clock",
        5,
        "--jobs",
        1,
        "--out",
        tmp_path / "up",
    ]
    done = chaos("upgrade", "--from", "default", "--to", "next", "baseline[vanilla]", *options)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "rolling upgrade passed" in done.stdout and "had no parallel job" in done.stdout


@pytest.mark.matrix
@pytest.mark.parametrize("real", [True, False])
def test_orphans_that_the_sites_cgroups_would_catch_are_no_alarm(tmp_path, real):
    pool = tmp_path / "pool.toml"
    pool.write_text('extends = "default"\nclock = 5\n' + ("" if real else "[docker]\ncgroups = false\n"))
    ran = run(tmp_path / "run", "crash_job_children[parent-vanilla]", "--site", OBSERVATORY, "--pool", pool)
    assert ran.status == 0, ran.output
    assert ("Run accounts stood in for the site's cgroups" in ran.output) != real
    assert ("The nodes have no cgroups" in ran.output) != real
