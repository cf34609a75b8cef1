"""`version` and `os`, and images that are set up as HTCondor's own are."""

import json
import re

import pytest

from chaos.model.errors import InputError
from chaos.providers import provider_for
from chaos.providers.docker import build
from chaos.providers.docker.image_config import without_foreign
from chaos.providers.docker.official import official_name
from chaos.providers.docker.repository import repository_files, source_lines, wanted_packages
from chaos.providers.docker.spec import DockerSpec
from chaos.providers.spec import load_pool
from tests.command import run
from tests.providers.docker import mirror
from tests.providers.docker.engine import records

RELEASES = ["23.9.6", "24.0.2", "24.0.23", "24.1.1", "24.10.2", "25.0.2"]
ONE_JOB = ("-p", "jobs=1", "--clock", "5")


@pytest.mark.parametrize(
    ("version", "meant"),
    [("24.0", ["24.0.2", "24.0.23"]), ("24.x", ["24.1.1", "24.10.2"]), ("24.0.2", ["24.0.2"])],
)
def test_a_version_means_a_series_or_one_release(version, meant):
    spec = DockerSpec(version=version)
    assert [release for release in RELEASES if spec.accepts(release)] == meant
    assert [release for release in RELEASES if re.search(wanted_packages(spec), f"{release}-1")] == meant


@pytest.mark.parametrize(
    ("keys", "architecture", "name"),
    [
        ({"os": "alma9", "version": "24.0"}, "amd64", "htcondor/base:24.0-el9"),
        ({"os": "alma8"}, "arm64", "htcondor/base_arm64:lts-el8"),
        (
            {"os": "ubuntu22.04", "version": "25.3.1", "image_repository": "own"},
            "arm64",
            "own:25.3.1-ubu22.04",
        ),
    ],
)
def test_an_os_names_one_of_htcondors_images(keys, architecture, name):
    assert official_name(DockerSpec(**keys), architecture) == name


def test_the_keys_may_stand_at_the_top_or_in_the_table(pool_file):
    top = load_pool(str(pool_file('version = "24.0"\nos = "debian12"')))
    assert top == load_pool(str(pool_file('[docker]\nversion = "24.0"\nos = "debian12"')))
    assert (top.docker.codename, top.docker.series, top.description) == ("bookworm", "24.0", "")


def test_each_version_and_source_has_an_image_of_its_own():
    keys = [{}, {"version": "24.0"}, {"version": "24.x"}, {"version": "24.0", "os": "debian12"}]
    keys.append({"version": "24.0", "download_url": "http://127.0.0.1:1"})
    assert len({build.image_name(DockerSpec(**one)) for one in keys}) == len(keys)


def test_a_file_replaces_what_it_inherits_and_can_not_have_as_well(tmp_path):
    (tmp_path / "parent.toml").write_text('version = "24.0"\nos = "alma9"')
    for table, wanted in (('image = "own"', (None, None)), ('debian = "bookworm"', ("24.0", None))):
        (path := tmp_path / "child.toml").write_text(f'extends = "parent.toml"\n[docker]\n{table}')
        assert (load_pool(str(path)).docker.version, load_pool(str(path)).docker.os) == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 24.0", "version: should be in quotes"),
        ('version = "24"', "version: should be a series"),
        ('version = "24.12"', "version: should be a series"),
        ('version = "24.0\\n"', "version: should be a series"),
        ('verison = "24.0"', "Did you mean 'version'"),
        ('os = "sl7"', "os: should be one of alma8, alma9"),
        ('os = "alma9"\n[docker]\nos = "alma8"', "Keep one"),
        ('os = "alma9"\n[docker]\ndebian = "trixie"', "both 'debian' and 'os'"),
        ('version = "24.0"\n[docker]\nimage = "own"', "both 'image' and 'version'"),
        ('os = "alma9"\n[docker]\npackages = ["own.deb"]', "Name a .rpm file"),
        ('[docker]\ndownload_url = "https://me:hunter2@127.0.0.1"', "download_url: should be an http"),
        ('[docker]\ndownload_url = "file:///etc"', "download_url: should be an http"),
        ('[docker]\nimage_repository = "own/base:24.0"', "without its tag"),
        ('version = "24.0"\n[[hosts]]\nname = "a"\naddress = "127.0.0.1"', "keep what they have installed"),
    ],
)
def test_a_bad_key_gets_one_message(pool_file, tmp_path, text, message):
    (tmp_path / "own.deb").touch()
    with pytest.raises(InputError, match=f"pool.toml.*{message}") as said:
        load_pool(str(pool_file(text)))
    assert "hunter2" not in str(said.value)


def test_a_mirrors_list_is_pointed_at_the_mirror():
    listed = (
        "# x\r\ndeb [arch=amd64] https://a.test/htcondor/repo/debian/24.0 trixie main\r\n#deb http://b.test\n"
    )
    wanted = "deb [arch=amd64] http://m.test/x/repo/debian/24.0 trixie main\n"
    assert source_lines(listed, "http://m.test/x") == wanted


def test_a_server_without_the_series_or_with_other_files_is_named(tmp_path):
    with mirror.serving(tmp_path) as (url, _):
        spec = DockerSpec(version="24.0", debian="forky", download_url=url)
        with pytest.raises(InputError, match=r"there is no HTCondor 24\.0 for Debian forky"):
            repository_files(spec)
        for name in ("debian/htcondor-24.0-forky.list", "keys/HTCondor-24.0-Key"):
            (path := tmp_path / "repo" / name).parent.mkdir(parents=True)
            path.write_text("<html>Please log in")
        with pytest.raises(InputError, match="not with HTCondor's key"):
            repository_files(spec)
    with pytest.raises(InputError, match=r"can't be fetched: .*refused.*download_url"):
        repository_files(spec)


def test_only_the_foreign_settings_are_left_out_of_a_file():
    text = (
        "A = 1\r\n startd.ccb_address = x \\\r\n  y\r\nslot2_user=b\nUPDATE_INTERVAL = 5\nSLOT1_USERS = c\n"
    )
    kept, names = without_foreign("/etc/condor/config.d/50-site", text)
    assert names == ["STARTD.CCB_ADDRESS", "SLOT2_USER"]
    in_force = [(n, line) for n, line in enumerate(kept.splitlines(), 1) if not line.startswith("#")]
    assert in_force == [(1, "A = 1"), (5, "UPDATE_INTERVAL = 5"), (6, "SLOT1_USERS = c")]


@pytest.mark.pool
@pytest.mark.matrix
def test_version_builds_a_pool_from_the_repository_and_records_the_release(pool_file, tmp_path):
    release, series = mirror.debians_release()
    mirror.write_repository(tmp_path)
    with mirror.serving(tmp_path) as (url, asked), mirror.removing_images(f"trixie-{release}"):
        path = pool_file(f'version = "{release}"\n[docker]\ndownload_url = "{url}/"')
        ran = run(tmp_path / "run", "baseline[vanilla]", "--pool", path, *ONE_JOB)
        with provider_for(load_pool(str(path)), print).release().image.idle() as shell:
            installed = shell.run(["dpkg-query", "-W", "-f", "${Version}", "condor"], timeout=60).text
    assert ran.status == 0, ran.output
    assert installed == f"{release}-1"
    assert asked.count(f"/repo/debian/{series}/pool/real.deb") == 1
    assert ran.result["cases"][0]["condor_versions"] == [release]
    assert {node["version"] for node in records(ran.folder)[0]["nodes"]} == {release}


@pytest.fixture(scope="module")
def repository(docker_engine):
    tags = (f"{mirror.debians_release()[1]}-el9", "99.0-el9")
    with mirror.official_image(*tags) as name, mirror.removing_images("alma9"):
        yield name


def alma(pool_file, repository, version=None, more=""):
    version = version or mirror.debians_release()[1]
    return pool_file(
        f'version = "{version}"\nos = "alma9"\n[docker]\nimage_repository = "{repository}"\n{more}'
    )


def on_image(test):
    return pytest.mark.pool(pytest.mark.xdist_group("official")(test))


@on_image
@pytest.mark.matrix
def test_os_runs_on_the_official_image_with_the_faults_tools_added(pool_file, repository, tmp_path):
    ran = run(tmp_path / "run", "partition_execute[vanilla]", "--pool", alma(pool_file, repository), *ONE_JOB)
    assert ran.status == 0, ran.output
    assert ran.result["cases"][0]["condor_versions"] == [mirror.debians_release()[0]]


@on_image
@pytest.mark.matrix
@pytest.mark.parametrize(("version", "message"), [("99.0", "and not 99.0"), ("98.0", "can't be pulled")])
def test_an_image_that_is_missing_or_of_another_release_is_refused(pool_file, repository, version, message):
    with pytest.raises(InputError, match=message):
        provider_for(load_pool(str(alma(pool_file, repository, version))), print)


@on_image
@pytest.mark.matrix
def test_without_the_tools_a_network_case_is_skipped_and_wanted_packages_are_an_error(pool_file, tmp_path):
    with mirror.official_image(f"{mirror.debians_release()[1]}-el9", offline=True) as name:
        ran = run(tmp_path / "run", "partition_execute[vanilla]", "--pool", alma(pool_file, name), *ONE_JOB)
        with pytest.raises(InputError, match="no repository answers"):
            provider_for(load_pool(str(alma(pool_file, name, more='packages = ["perl-XML-Twig"]'))), print)
    (case,) = ran.result["cases"]
    assert case["verdict"] == "skipped" and "needs nft, which the image" in case["reason"], ran.output


@on_image
def test_an_images_slot_users_broker_and_quick_timers_do_not_change_the_pool(pool_file, repository, tmp_path):
    image = f"{repository}:{mirror.debians_release()[1]}-el9"
    path = pool_file(
        f'timers = "stock"\n[docker]\nimage = "{image}"\nrun_accounts = false\nexecute_nodes = 1'
    )
    ran = run(tmp_path / "run", "baseline[vanilla]", "--pool", path, *ONE_JOB)
    assert ran.status == 0, ran.output
    (config,) = (json.loads(path.read_text()) for path in ran.folder.glob("*/nodes/ep1/config.json"))
    htcondors_own = {
        "CCB_ADDRESS": "",
        "PRIVATE_NETWORK_NAME": "ep1.chaos.test",
        "SLOT1_1_USER": "",
        "UPDATE_INTERVAL": "300",
        "NEGOTIATOR_CYCLE_DELAY": "20",
        "SHADOW_QUEUE_UPDATE_INTERVAL": "900",
    }
    assert {name: config.get(name, value) for name, value in htcondors_own.items()} == htcondors_own
    assert config["MASTER_UPDATE_INTERVAL"] == "123"
    logs = "".join(log.read_text() for log in ran.folder.glob("*/nodes/ep1/**/StarterLog.*"))
    assert set(re.findall(r"Running job as user (\w+)", logs)) == {"nobody"}
