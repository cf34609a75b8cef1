"""tests/vm freezes real jobs, but only under cgroup v2."""

import pytest

from chaos.hosts.remote.freezer import is_frozen

V2, V1 = "0::/htcondor/job\n", "7:memory:/htcondor/job\n3:freezer:/htcondor/job\n0::/\n"


@pytest.mark.parametrize(
    ("memberships", "file", "text", "frozen"),
    [
        (V2, "htcondor/job/cgroup.events", "populated 1\nfrozen 1\n", True),
        (V2, "htcondor/job/cgroup.events", "populated 1\nfrozen 0\n", False),
        (V2, "htcondor/other/cgroup.events", "populated 1\nfrozen 1\n", False),
        (V2, "unified/htcondor/job/cgroup.events", "populated 1\nfrozen 1\n", True),
        (V1, "freezer/htcondor/job/freezer.state", "FROZEN\n", True),
        (V1, "freezer/htcondor/job/freezer.state", "FREEZING\n", False),
        (V1, "freezer/htcondor/job/freezer.state", "THAWED\n", False),
    ],
)
def test_each_layout_of_cgroups(tmp_path, memberships, file, text, frozen):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(text)
    assert is_frozen(memberships, str(tmp_path)) == frozen
