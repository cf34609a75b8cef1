import pytest

from chaos.providers.spec import load_pool
from chaos.workflows.upgrade.run import plan_upgrade, with_config
from chaos.workflows.upgrade.settings import own_settings, parse_defaults
from tests.command import chaos

BOTH = ["upgrade", "--from", "default", "--to", "next"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["upgrade", "--from", "default", "--to", "nxet"], "Did you mean 'next'?"),
        ([*BOTH, "--order", "manager,sumbit,execute"], "Did you mean 'submit'?"),
        ([*BOTH, "--order", "manager,submit"], "name each role once"),
        ([*BOTH, "--submit", "gone.sub"], "gone.sub: can't be read"),
        ([*BOTH, "--config-dir", "gone"], "there is no folder gone"),
        ([*BOTH, "--out", "earlier"], "holds an earlier upgrade"),
        (["compare", "gone", "gone"], "gone: has no result.json"),
        (["compare", "earlier", "earlier"], "Its runs are earlier/from and earlier/to"),
        (["compare", "earlier/from", "earlier/from"], "not valid JSON"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, words, message):
    (tmp_path / "earlier/from").mkdir(parents=True)
    for name in ("comparison.json", "from/result.json"):
        (tmp_path / "earlier" / name).write_text("{")
    done = chaos(*words, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert message in done.stderr
    assert not (tmp_path / "runs").exists()


def test_each_of_the_users_files_is_a_case_of_its_own(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "job.sub").write_text("executable = /bin/true\nqueue\n")
    files = [str(tmp_path / folder / "job.sub") for folder in "aba"]
    cases = plan_upgrade(["baseline[dag]"], [], files, [])
    assert [case.id for case in cases] == ["baseline[dag]", "own[job.sub]", "own[job.sub~copy2]"]
    assert [case.id for case in plan_upgrade([], [], files[:1], [])] == ["own[job.sub]"]
    assert len(plan_upgrade([], [], [], [])) > 20


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_users_settings_are_found_with_their_lines(tmp_path, encoding):
    text = "A = 1\n# B = 2\n  schedd.C=x \\\n  D = 3\nE @=end\n F = 4\n@end\nuse ROLE : Execute\nG =\n"
    (tmp_path / "10-site").write_text(text, encoding=encoding, newline="\r\n")
    found = [(one.name, one.where) for one in own_settings(with_config(load_pool("default"), tmp_path))]
    assert found == [("A", "10-site:1"), ("schedd.C", "10-site:3"), ("E", "10-site:5"), ("G", "10-site:9")]


def test_defaults_leave_out_what_is_detected_and_what_is_secret():
    dump = (
        "# Configuration from machine: node\n"
        "Rank = $(A) + 1\n # at: <Default>\n # expanded: 2 +\nNOT_A_SETTING = 1\n"
        "EMPTY = \n # at: <Default>\n"
        "LONG @=end\n   a,\n   b\n@end\n # at: <Default>\n"
        "PID = 12\n # at: <Detected>\n"
        "SITE_PASSWORD = swordfish\n # at: /etc/condor/condor_config, line 3\n"
    )
    assert parse_defaults(dump) == {
        "RANK": "$(A) + 1",
        "EMPTY": "",
        "LONG": "a, b",
        "SITE_PASSWORD": "(hidden)",
    }
