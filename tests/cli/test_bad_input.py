"""Bad input exits 2 with one message, before anything is started or written."""

import os
import socket

import pytest

from tests.command import chaos

HEAD = "from chaos import Experiment, faults, nodes, when, workloads\n"
GOOD = '"""Grüße."""\n' + HEAD + "experiment = Experiment([workloads.Vanilla()], [faults.KillNode()])\n"


def refused(tmp_path, *words, **options):
    done = chaos(*words, cwd=tmp_path, **options)
    assert done.returncode == 2, done.stdout + done.stderr
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "runs").exists()
    return done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["kill_exec"], "Did you mean 'kill_execute'?"),
        (["escaped_child"], "Did you mean 'known_bugs/escaped_child'?"),
        (["kill_execute[dga]"], "Did you mean 'dag'?"),
        (["gone.py"], "no experiment file gone.py"),
        (["baseline", "--pool", "nxet"], "Did you mean 'next'?"),
        (["baseline", "-p", "rank=3"], "Did you mean 'ranks'?"),
        (["baseline", "--submit", "gone.sub"], "gone.sub: can't be read"),
        (["baseline", "--shard", "3/2"], "I/N"),
    ],
)
def test_a_bad_command_line(tmp_path, words, message):
    assert message in refused(tmp_path, "run", *words)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("experiment = (", "mine.py:2: not valid Python"),
        ("x = 1", "defines no experiment"),
        ("faults.KilNode()", "Did you mean 'KillNode'?"),
        ("workloads.Vanilla(job=3)", "Did you mean 'jobs'?"),
        ("faults.KillDaemon('shedd')", "mine.py:2: daemon can't be 'shedd'. Did you mean 'schedd'?"),
        ("faults.KillNode(until=30)", "until= should be a trigger"),
        ("faults.KillNode('ep1')", "should be a selector"),
        ("experiment = Experiment([workloads.Vanilla])", "workloads should be a list such as"),
        ("experiment = Experiment([])", "workloads is empty"),
    ],
)
def test_a_broken_experiment_file(tmp_path, text, message):
    (tmp_path / "mine.py").write_text(HEAD + text)
    assert message in refused(tmp_path, "run", "mine.py")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_dry_run_prints_the_plan_of_a_file_from_any_editor(tmp_path, encoding):
    (tmp_path / "mine.py").write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    done = chaos("run", "mine.py", "--dry-run", cwd=tmp_path)
    assert done.returncode == 0
    assert "mine[vanilla]" in done.stdout
    assert "1. kill_node on a busy execute node; when: jobs running" in done.stdout


LONG, HUGE = "n" * 300, "9" * 5000
HOST = '[[hosts]]\nname = "a"\nroles = ["submit"]\naddress = "127.0.0.1"\nkey_file = "{}"'


@pytest.mark.parametrize("path", ["~nobody-here/x", "loop", LONG, r"a\u0000b"], ids=lambda path: path[:9])
@pytest.mark.parametrize(
    ("text", "key"),
    [('extends = "{}"', "extends"), ('[config_dirs]\nall = "{}"', "config_dirs.all"), (HOST, "key_file")],
)
def test_an_impossible_path_in_a_pool_file(tmp_path, text, key, path):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "pool.toml").write_text(text.format(path))
    said = refused(tmp_path, "run", "baseline", "--pool", "pool.toml", "--dry-run")
    assert ("pool.toml: " in said, f" {key}: " in said) == (True, True), said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "baseline", "--pool", "~nobody-here/x"], "no such user"),
        (["run", "baseline", "--pool", LONG], "too long"),
        (["run", LONG], "too long"),
        (["replay", LONG], "too long"),
        (["compare", LONG, LONG], "too long"),
        (["run", "baseline", "-p", f"input_size={HUGE}"], "a whole number"),
        (["run", "baseline", "--pool", "huge.toml"], "huge.toml: not valid TOML"),
        (["nightly", "baseline", "--accepted", "huge.toml"], "huge.toml: not valid TOML"),
    ],
)
def test_a_name_or_a_number_that_is_too_long(tmp_path, words, message):
    (tmp_path / "huge.toml").write_text(f"format = {HUGE}")
    assert message in refused(tmp_path, *words)


def test_no_engine_says_what_to_install(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        environment = os.environ | {"DOCKER_HOST": f"tcp://127.0.0.1:{closed.getsockname()[1]}"}
        assert "Install and start Docker" in refused(tmp_path, "run", "baseline", env=environment)


@pytest.mark.pool
def test_a_missing_image(tmp_path):
    (tmp_path / "pool.toml").write_text('[docker]\nimage = "not-here:1"')
    assert "docker pull not-here:1" in refused(tmp_path, "run", "baseline", "--pool", "pool.toml")


def test_list_names_every_experiment_and_pool(tmp_path):
    done = chaos("list", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    for line in (
        "kill_execute  [vanilla, parallel, dag]",
        "known_bugs/escaped_child  [trigger, control]",
        "next",
    ):
        assert line in done.stdout
