import json

import pytest

from chaos.checks.rules.private_mounts import set_aside
from chaos.model.case import CaseRecord, NodeRecord, Role
from chaos.model.evidence import Evidence, config_file
from chaos.model.findings import Verdict, verdict_of
from chaos.model.snapshot import Belonging
from tests.command import run

NODE = NodeRecord("ep1", (Role.EXECUTE,), "linux", "ep1.chaos.test", "23.9.6", 0, "slot.*")
STOCK = {"MOUNT_UNDER_SCRATCH": '"/tmp,/var/tmp"'}


@pytest.mark.parametrize(
    ("config", "shared", "path", "private"),
    [
        (STOCK, False, "/tmp/cache", True),
        (STOCK, False, "/var/tmp/a/b", True),
        (STOCK, False, "/dev/shm/a", True),
        ({"MOUNT_UNDER_SCRATCH": "/tmp /scratch"}, False, "/tmp/cache", True),
        (STOCK, True, "/tmp/cache", False),
        (STOCK, False, "/tmpfiles/a", False),
        (STOCK, False, "/run/lock/a", False),
        ({"MOUNT_UNDER_SCRATCH": ""}, False, "/tmp/cache", False),
        ({"MOUNT_UNDER_SCRATCH": '"/var/tmp"'}, False, "/tmp/cache", False),
        ({"MOUNT_UNDER_SCRATCH": 'ifThenElse(WantTmp, "/tmp", "")'}, False, "/tmp/cache", False),
        (STOCK | {"STARTER.MOUNT_UNDER_SCRATCH": ""}, False, "/tmp/cache", False),
        (STOCK | {"MOUNT_PRIVATE_DEV_SHM": "False"}, False, "/dev/shm/a", False),
    ],
)
def test_only_what_a_real_node_would_have_removed_is_set_aside(tmp_path, config, shared, path, private):
    config_file(tmp_path, "ep1").parent.mkdir(parents=True)
    config_file(tmp_path, "ep1").write_text(json.dumps(config))
    file, queue = Belonging("file", path, "slot1_1"), Belonging("message_queue", "0", "slot1_1")
    left, warnings = set_aside(Evidence(tmp_path, CaseRecord("a", "r1", shared=shared)), NODE, [file, queue])
    assert left == ([queue] if private else [file, queue])
    assert [path in warning.summary for warning in warnings] == [True] * private
    assert verdict_of(warnings) is Verdict.PASS


@pytest.mark.pool
@pytest.mark.matrix
@pytest.mark.parametrize(
    ("config", "status", "code"),
    [("", 0, "profiles/mounts_not_private"), ("MOUNT_UNDER_SCRATCH =", 1, "profiles/belongings_left")],
)
def test_a_job_that_writes_to_tmp(tmp_path, config, status, code):
    (tmp_path / "job.sub").write_text(
        "executable = /usr/bin/touch\ntransfer_executable = false\narguments = /tmp/kept-by-a-job\n"
        "should_transfer_files = yes\nqueue\n"
    )
    (tmp_path / "pool.toml").write_text(f'extends = "default"\n[config]\nexecute = "{config}"')
    options = ("--submit", tmp_path / "job.sub", "--pool", tmp_path / "pool.toml")
    ran = run(tmp_path / "out", "baseline", *options)
    assert (ran.status, code in ran.findings()) == (status, True), ran.output
