import pytest

from chaos.providers.spec import load_pool
from chaos.workflows.upgrade.relevance import relevance
from chaos.workflows.upgrade.rolling import has_parallel_jobs
from chaos.workflows.upgrade.run import with_config
from chaos.workflows.upgrade.settings import own_settings, own_words
from chaos.workflows.upgrade.upstream_check import parse_remarks


def site(folder, config):
    (folder / "10-site").write_text(config)
    return with_config(load_pool("default"), folder)


@pytest.mark.parametrize(
    ("default", "config", "why"),
    [
        ("JOB_DEFAULT_REQUESTMEMORY", "A = 1", "request_memory"),
        ("JOB_DEFAULT_REQUESTMEMORY", "job_default_requestmemory = 2048", ""),
        ("ALLOW_DAEMON", "ALLOW_DAEMON = condor@*", ""),
        ("ALLOW_DAEMON", "ALLOW_DAEMON = $(allow_daemon) backup@*", "builds on it"),
        ("LVM_HIDE_MOUNT", "LVM_VOLUME_GROUP_NAME = scratch", "uses LVM"),
        ("LVM_HIDE_MOUNT", "A = 1", ""),
        ("SEC_CLAIMTOBE_INCLUDE_DOMAIN", "SEC_READ_AUTHENTICATION_METHODS = FS, claimtobe", "CLAIMTOBE"),
        ("SEC_CLAIMTOBE_INCLUDE_DOMAIN", "SEC_READ_AUTHENTICATION_METHODS = FS", ""),
        ("SYSTEM_IMMUTABLE_JOB_ATTRS", "JOB_TRANSFORM_A @=end\n SET X 1\n@end", "transforms"),
        ("JOB_EPOCH_HISTORY", "JOB_START_DELAY = 1", ""),
    ],
)
def test_whether_a_changed_default_matters_to_a_site(tmp_path, default, config, why):
    spec = site(tmp_path, config)
    _, said = relevance(default, {one.name.upper() for one in own_settings(spec)}, own_words(spec))
    assert (why in said, bool(said)) == (True, bool(why))


def test_the_memory_of_jobs_outranks_the_rest():
    names = ["ADSTASH_NAME", "ALLOW_DAEMON", "JOB_DEFAULT_REQUESTDISK", "JOB_DEFAULT_REQUESTMEMORY"]
    assert sorted(names, key=lambda name: relevance(name, (), ())) == names[::-1]


@pytest.mark.parametrize(
    ("config", "parallel"),
    [
        ("", True),
        ("A = 1", False),
        ("# DedicatedScheduler = x\nA = 1", False),
        ("dedicatedscheduler = x", True),
    ],
)
def test_a_site_has_parallel_jobs_if_it_names_a_dedicated_scheduler(tmp_path, config, parallel):
    assert has_parallel_jobs(site(tmp_path, config)) is parallel


def test_only_the_checks_that_found_something_are_remarks():
    output = (
        "Checking HTCondor for trouble\n\n"
        "Checking Quiet [Q]:\n        No issue found with check\n\n"
        "Checking Routes [OLD-R]:\n\n    Warning:\n    Convert:\n        - A\n"
        "        Check Routes [OLD-R] failed\n\n"
        "Checking Rank [RANK]:\n\nRank has no effect:\n\n    Use static slots.\n\n"
        "Final Report:\n    3 checks.\n"
    )
    assert [(one.tag, one.text) for one in parse_remarks(output)] == [
        ("OLD-R", "Convert:\n    - A"),
        ("RANK", "Rank has no effect:\n\n    Use static slots."),
    ]
