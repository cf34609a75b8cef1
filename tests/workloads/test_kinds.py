"""What each kind of workload, and a user's own submit file, asks of the pool."""

import pytest

from chaos import Case, workloads
from chaos.engine.plan import plan
from chaos.model.errors import InputError


def change_of(tmp_path, commands):
    (path := tmp_path / "job.sub").write_text(f"executable = /bin/true\n{commands}\nqueue\n")
    return Case([workloads.SubmitFile(path)]).change


@pytest.mark.parametrize(
    ("commands", "wishes", "outside"),
    [
        ("request_gpus = 0\narguments = https://example.org", (), ""),
        ("n = 2\nRequest_GPUs = $(n)", ("gpus",), ""),
        ("container_image = /images/a.sif", ("apptainer",), ""),
        (
            "container_image = docker://debian:13",
            ("apptainer", "urls"),
            "docker://debian in its container_image",
        ),
        ("docker_image = debian", (), "can't run that universe"),
        ("transfer_input_files = file:///etc/hosts, http://ap.chaos.test:8080/a", ("urls",), ""),
        ("transfer_input_files = http://ap.chaos.test.example.org/a", ("urls",), "can't reach"),
        (
            "transfer_input_files = https://me:secret@example.org/a?secret",
            ("urls",),
            "https://example.org in",
        ),
        ("checkpoint_destination = s3://bucket/a", ("urls",), "s3://bucket in its checkpoint_destination"),
        ("transfer_plugins = a, own = /bin/true\noutput_destination = own://there/", ("urls",), ""),
    ],
)
def test_what_a_users_job_asks_for(tmp_path, commands, wishes, outside):
    change = change_of(tmp_path, commands)
    said = " ".join(change.outside)
    assert (change.wishes, bool(said)) == (wishes, bool(outside))
    assert outside in said
    assert "secret" not in said


def test_run_all_downloads_nothing_heavy():
    def heavy(selection):
        return [one.case.change.openmpi or one.case.change.apptainer for one in plan([selection])]

    assert not any(heavy("all"))
    assert heavy("heavy") == [True, True]


@pytest.mark.parametrize("options", [{"system": "windows"}, {"load_profile": True}, {"checkpoints": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        workloads.Checkpointing(**options)
