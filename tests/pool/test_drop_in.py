"""Our own file of configuration, against the real condor_config_val."""

import pytest

from chaos.hosts.base import Facts
from chaos.model.errors import PoolError
from chaos.pool import drop_in

OURS = """
CONDOR_HOST = cm.chaos.test
START = (ChaosTag =?= "x") && ($(START:true))
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
CCB_ADDRESS =
UPDATE_INTERVAL = 300
MAX_SHADOW_EXCEPTIONS = 9
NOTE @=end
SUSPEND = this is no assignment
@end
if defined NO_SUCH_THING
  PREEMPT = true
endif
"""
LOCAL = "/etc/condor/condor_config.local"
pytestmark = [pytest.mark.pool, pytest.mark.matrix]


def check(node, sites_file, sites_text):
    node.host.write(sites_file, f"{sites_text}\n".encode())
    node.facts = Facts("", {"LOCAL_CONFIG_DIR": "/usr/share/condor/config.d /etc/condor/config.d/"}, 0, 0)
    path = drop_in.config_path(node, "zzzz-ours")
    node.host.write(path, OURS.encode())
    drop_in.require_in_force(node, path, OURS)


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        (LOCAL, "START = true", f"START = true .{LOCAL}, line 1"),
        (LOCAL, "start = $(START) || true", "START = .*true"),
        (LOCAL, "CONDOR_HOST = cm.site.test", "CONDOR_HOST = cm.site.test"),
        (LOCAL, "STARTD_ATTRS = Mine", "STARTD_ATTRS = Mine"),
        (LOCAL, "CCB_ADDRESS @=x\nccb\n@x", "CCB_ADDRESS"),
        (LOCAL, "use POLICY : Always_Run_Jobs", "START = "),
        (LOCAL, "no such syntax", "refuses the configuration"),
        ("/etc/condor/config.d/10-site", "STARTD.START = true", "STARTD.START = "),
        ("/etc/condor/config.d/zzzzz", "UPDATE_INTERVAL = 7", "UPDATE_INTERVAL = 7"),
    ],
)
def test_a_setting_that_loses_is_named(bare_node, file, text, said):
    with pytest.raises(PoolError, match=said):
        check(bare_node, file, text)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (LOCAL, "STARTD_ATTRS = $(STARTD_ATTRS), Mine\nCONDOR_HOST = cm.chaos.test"),
        (LOCAL, "SUSPEND = true\nPREEMPT = false"),
        ("/etc/condor/config.d/10-site", "START = true\nCONDOR_HOST = cm.site.test"),
    ],
)
def test_a_site_that_leaves_ours_in_force_is_accepted(bare_node, file, text):
    check(bare_node, file, text)
    assert bare_node.host.run(["condor_config_val", "MAX_SHADOW_EXCEPTIONS"]).text.strip() == "9"


def test_the_folders_that_were_made_for_it_go_with_it(bare_node):
    host, path = bare_node.host, "/etc/condor/new/deeper/ours"
    undo = drop_in.removal(host, path)
    host.write(path, b"")
    for action in [*undo, *undo]:
        host.perform(action)
    assert host.ask("file_mode", path="/etc/condor/new") is None and host.ask("file_mode", path="/etc/condor")
