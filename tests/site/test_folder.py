import re

import pytest

from chaos.model.errors import InputError
from chaos.model.topology import Role
from chaos.providers.spec import load_pool
from chaos.site.folder import load_site
from chaos.workflows.nightly.inputs import inputs_of
from chaos.workflows.upgrade.settings import own_settings
from tests.command import chaos
from tests.site.made import OBSERVATORY, observatory


def test_a_roles_tree_lies_over_the_common_one_with_its_modes(tmp_path):
    site = load_site(observatory(tmp_path, {"execute/etc/condor/config.d/10-pool.conf": "A = 1\n"}))
    execute, submit = site.tree(Role.EXECUTE), site.tree(Role.SUBMIT)
    assert execute["/etc/condor/config.d/10-pool.conf"].data == b"A = 1\n"
    assert b"CONDOR_HOST" in submit["/etc/condor/config.d/10-pool.conf"].data
    assert execute["/opt/observatory/bin/probe-disk"].mode & 0o100
    assert "/opt/observatory/bin/probe-disk" not in submit
    assert (site.submit, site.submit_as) == ({"My.Survey": '"calibration"'}, "vera")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_as_clean_ones(tmp_path, encoding):
    folder = observatory(tmp_path)
    for path in (path for path in folder.rglob("*") if path.is_file()):
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    saved, clean = load_site(folder), load_site(OBSERVATORY)
    assert (saved.trees, saved.names, saved.submit) == (clean.trees, clean.names, clean.submit)


def test_a_link_stays_one_unless_it_leaves_its_tree(tmp_path):
    folder = observatory(tmp_path)
    (folder / "execute/etc/same").symlink_to("condor")
    (folder / "execute/etc/absolute").symlink_to("/etc/condor")
    (folder / "execute/etc/shared").symlink_to("../../submit/etc/condor/teams.map")
    tree = load_site(folder).tree(Role.EXECUTE)
    assert (tree["/etc/same"].link, tree["/etc/absolute"].link) == ("condor", "/etc/condor")
    assert tree["/etc/shared"].data.startswith(b"* vera")


def test_submit_commands_may_be_written_as_toml_values(tmp_path):
    text = "[submit]\nMy.Team = '\"a\"'\nRequest_Cpus = 1\nnice_user = false\n"
    site = load_site(observatory(tmp_path, {"site.toml": text}))
    assert site.submit == {"My.Team": '"a"', "request_cpus": "1", "nice_user": "false"}


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("site.toml", "[name]", "unknown key 'name'. Did you mean 'names'?"),
        ("site.toml", "[names]\nexec = []", "Did you mean 'execute'?"),
        ("site.toml", "[names]\nexecute = ['wn*.sky.test']", "isn't a host's name"),
        ("site.toml", "[names]\nmanager = ['10.0.0.1']", "isn't a host's name"),
        ("site.toml", "names = 3", "names: should be a table"),
        ("site.toml", "[submit]\nexecutable = 'x'", "the harness's jobs need their own"),
        ("site.toml", '[submit]\npriority = "1\\nqueue 9"', "should be one line"),
        ("site.toml", "[submit]\n+Survey = 1", "not valid TOML"),
        ("site.toml", "submit_as = 'root'", "Name an ordinary user"),
        ("site.toml", "format = 2", "Upgrade htcondor-chaos"),
        ("all/etc/hosts", "", "host names go in site.toml"),
        ("all/50-more.conf", "", "where HTCondor doesn't look"),
        ("exec/etc/condor/config.d/x", "", "Did you mean 'execute'?"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, name, text, said):
    with pytest.raises(InputError, match=re.escape(said)) as caught:
        load_site(observatory(tmp_path, {name: text}))
    assert str(tmp_path / "site" / name.partition("/")[0]) in str(caught.value)


@pytest.mark.parametrize(
    "command", ["run baseline", "nightly", "explore", "up", "upgrade --from default --to next"]
)
def test_every_command_refuses_a_folder_that_is_no_site(tmp_path, command):
    (tmp_path / "10-site.conf").touch()
    done = chaos(*command.split(), "--site", tmp_path)
    assert done.returncode == 2 and "all/etc/condor/config.d" in done.stderr


def test_a_pool_files_site_is_relative_to_that_file(tmp_path, pool_file):
    folder = observatory(tmp_path)
    assert load_pool(str(pool_file('site = "site"'))).site == str(folder)
    assert load_pool(str(pool_file('site = "site"')), site=OBSERVATORY).site == str(OBSERVATORY.resolve())


def test_a_night_sees_which_file_of_the_site_changed(tmp_path):
    folder = observatory(tmp_path)
    spec = load_pool("default", site=folder)
    before = inputs_of(spec, [], 0).of("any")
    (folder / "submit/etc/condor/teams.map").write_text("* vera spectra\n")
    changed = [name for name, digest in inputs_of(spec, [], 0).of("any").items() if before[name] != digest]
    assert changed == [f"the file {folder}/submit/etc/condor/teams.map"]


def test_an_upgrade_knows_the_sites_settings_and_not_its_scripts_variables():
    found = {one.name: one.where for one in own_settings(load_pool("default", site=OBSERVATORY))}
    assert found["EXECUTE"] == "execute/etc/condor/condor_config.local:2"
    assert "answer" not in found
