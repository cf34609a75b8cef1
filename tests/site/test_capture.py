import json
import os

import pytest

from chaos.pool.live import each
from chaos.providers import provider_for
from chaos.providers.spec import load_pool
from chaos.site.capture.scrubbing import scrub
from chaos.site.folder import load_site
from tests.command import chaos, run
from tests.providers.existing.farm import farm

SECRET = "Zq7plantedXw41"


@pytest.mark.parametrize(
    "text",
    [
        f"DB_PASSWORD = {SECRET}\n",
        f"  db_password = two words {SECRET}\n",
        f"# OLD_TOKEN = {SECRET}\n",
        f"API_KEY = first \\\n  {SECRET}\n",
        f"SITE_SECRET @=end\n{SECRET}\n@end\n",
        f"export PGPASSWORD='{SECRET}'\n",
        f"URL = https://me:{SECRET}@far.test/\n",
        f"report --password {SECRET} --now\n",
        f"curl -u me:{SECRET} far.test\n",
        f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n",
    ],
)
def test_a_secret_goes_and_its_neighbours_stay(text):
    clean, lines = scrub(f"A = 1\n{text}B = 2\n")
    assert SECRET not in clean and lines and 1 not in lines
    assert clean.startswith("A = 1\n") and clean.endswith("\nB = 2\n")
    assert clean.count("\n") == text.count("\n") + 2


@pytest.mark.parametrize(
    "line",
    [
        "SEC_PASSWORD_FILE = /etc/condor/passwords.d/POOL",
        "SEC_TOKEN_ISSUER_KEY = POOL",
        "SEC_DEFAULT_AUTHENTICATION_METHODS = FS, IDTOKENS, PASSWORD",
        "use SECURITY : get_htcondor_idtokens",
        "SIGNING_KEY = /etc/site/signing",
        "TOKEN=$(cat /etc/site/token)",
        "USE_TOKEN = True",
    ],
)
def test_what_only_speaks_of_a_secret_stays(line):
    assert scrub(f"{line}\n") == (f"{line}\n", [])


def test_capture_overwrites_nothing(tmp_path):
    (tmp_path / "mine").touch()
    done = chaos("capture", tmp_path)
    assert done.returncode == 2 and "isn't empty" in done.stderr


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode()


@pytest.mark.pool
@pytest.mark.matrix
def test_this_machine_is_captured_from_wherever_its_configuration_is(tmp_path):
    """The machine borrows the image's condor_config_val."""
    image = provider_for(load_pool("default"), print).image.name
    (tmp_path / "condor_config_val").write_text(
        "#!/bin/sh\nexec docker run --rm --network none -h solo.sky.test --add-host solo.sky.test:127.0.0.1 "
        f'-v {tmp_path}:{tmp_path}:ro -e CONDOR_CONFIG={tmp_path}/root {image} condor_config_val "$@"\n'
    )
    (tmp_path / "condor_config_val").chmod(0o755)
    (tmp_path / "root").write_text(
        f"""RELEASE_DIR = /opt/condor
        LOCAL_DIR = /srv/condor
        CONDOR_HOST = $(FULL_HOSTNAME)
        DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
        use SECURITY : recommended_v9_0
        A_PASSWORD = {SECRET}
        """
    )
    done = chaos("capture", tmp_path / "site", env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert done.returncode == 0 and "execute: solo.sky.test" in done.stdout, done.stderr
    assert SECRET not in everything_in(tmp_path / "site") + done.stdout
    ran = run(tmp_path / "run", "baseline[vanilla]", "--site", tmp_path / "site", "--clock", 5)
    assert ran.status == 0, ran.output
    assert (
        json.loads(next(ran.folder.glob("*/nodes/ap/config.json")).read_text())["SPOOL"]
        == "/srv/condor/spool"
    )


_PLANTED = {
    "/etc/condor/config.d/50-site": (
        0o644,
        f"""SITE_MOTTO = clear skies
        MONITOR_PASSWORD = {SECRET}1
        USER_JOB_WRAPPER = /opt/site/wrap
        SITE_LIST = /opt/site/list
        SITE_LOGIN = /opt/site/login
        SITE_LINK = /opt/site/link
        AUTH_SSL_SERVER_KEYFILE = /opt/site/host
        """,
    ),
    "/opt/site/wrap": (0o755, f'#!/bin/sh\nexport REPORT_TOKEN="{SECRET}2"\nexec "$@"\n'),
    "/opt/site/list": (0o644, "one two\n"),
    "/opt/site/login": (0o644, f"{SECRET}3\n"),
    "/opt/site/host": (0o644, f"two words {SECRET}4\n"),
    "/etc/condor/tokens.d/planted": (0o600, f"# {SECRET}5\n"),
}


@pytest.mark.pool
@pytest.mark.matrix
def test_a_captured_pool_runs_with_the_same_settings_and_no_secret(tmp_path):
    with farm(tmp_path) as made:

        def plant(node):
            for path, (mode, text) in _PLANTED.items():
                node.host.write(path, text.encode(), mode=mode)
            made.sh(node.name, "ln -s /opt/site/host /opt/site/link")

        each(plant, made.pool.nodes)
        before = made.traces()
        done = made.chaos(
            "capture", tmp_path / "site", "--pool", made.pool_file(hosts=("cm", "ap", "ep1", "ep2"))
        )
        assert done.returncode == 0 and made.traces() == before, done.stderr
        key = made.sh("cm", "cat $(condor_config_val SEC_PASSWORD_FILE)")
        theirs = {node.name: node.host.facts().config for node in made.pool.nodes}
    taken = everything_in(tmp_path / "site") + done.stdout
    assert SECRET not in taken and key not in taken
    for name in ("/opt/site/login", "/opt/site/host", "/opt/site/link", "tokens.d", "50-site, line 2"):
        assert name in done.stdout
    assert load_site(tmp_path / "site").trees["all"]["/opt/site/list"].data == b"one two\n"

    ran = run(tmp_path / "run", "kill_execute[vanilla]", "--site", tmp_path / "site", "--clock", 5)
    assert ran.status == 0, ran.output
    bound_to_differ = {"PERIODIC_CHECKPOINT", "PID", "PPID", "IP_ADDRESS", "IPV4_ADDRESS", "LOCAL_CONFIG_DIR"}
    for name, config in theirs.items():
        ours = json.loads(next(ran.folder.glob(f"*/nodes/{name}/config.json")).read_text())
        assert {key for key in config if ours.get(key) != config[key]} <= bound_to_differ
