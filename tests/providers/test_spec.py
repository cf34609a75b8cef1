import codecs

import pytest

from chaos.model.errors import InputError
from chaos.providers.spec import load_pool

POOL = '# für den Test\nextends = "next"\nclock = 3\n[docker]\nexecute_nodes = 5\n'
POOL += '[config]\nexecute = """\nA = 1\nB = 2\n"""\n'


def load(tmp_path, data, **overrides):
    path = tmp_path / "mine.toml"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_pool(str(path), **overrides)


def test_a_file_starts_from_the_one_that_it_extends(tmp_path):
    spec = load(tmp_path, POOL)
    assert (spec.name, spec.clock, spec.timers) == ("mine", 3, "short")
    assert (spec.docker.debian, spec.docker.execute_nodes) == ("forky", 5)


def test_configuration_is_added_to_the_parents(tmp_path):
    (tmp_path / "parent.toml").write_text('[config]\nall = "A = 1"')
    assert load(tmp_path, 'extends = "parent.toml"\n[config]\nall = "B = 2"').config.all == "A = 1\nB = 2"


def test_the_command_line_wins(tmp_path):
    spec = load(tmp_path, POOL, clock=60, timers="stock")
    assert (spec.clock, spec.timers) == (60, "stock")


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + POOL.encode(),
        POOL.replace("\n", "\r\n").encode(),
        POOL.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + POOL.encode("utf-16-be"),
        POOL.encode("cp1252"),
    ],
    ids=["bom", "crlf", "notepad", "utf-16-be", "ansi"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    assert load(tmp_path, saved) == load(tmp_path, POOL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clok = 3", "unknown key 'clok'. Did you mean 'clock'"),
        ("[docker]\nexecute_node = 3", "unknown key 'docker.execute_node'. Did you mean 'execute_nodes'"),
        ("[config]\nexec = ''", "unknown key 'config.exec'. Did you mean 'execute'"),
        ("clock = 0", "clock: Input should be greater than or equal to 1"),
        ('clock = "fast"', "clock: Input should be a valid integer"),
        ('timers = "long"', "timers: Input should be 'short' or 'stock'"),
        ("docker = 3", r"docker: Input should be a \[table\]"),
        ("clock = ", "not valid TOML"),
        ("", "has no settings"),
        ("format = 2", "Upgrade htcondor-chaos"),
        ('extends = "defualt"', "there is no pool 'defualt'. Did you mean 'default'"),
        ('extends = "mine.toml"', "in a circle"),
        ('[config_dirs]\nall = "nowhere"', "config_dirs.all: there is no folder"),
        ('[docker]\npackages = ["a; rm -rf x"]', "neither a package name nor a .deb file"),
        ('[docker]\ndebian = "trixie"\nimage = "x"', "Keep one"),
        ("#" * (2 << 20), "larger than the limit"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_file_gets_one_message_that_names_it(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        load(tmp_path, text)
