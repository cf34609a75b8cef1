import os

import pytest

from chaos.model.errors import InputError
from chaos.model.text import read_text
from tests.command import chaos

TEXT = "# Zoë’s, 5 €\nname = größe\n"  # noqa: RUF001


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_a_file_reads_the_same_from_any_editor(tmp_path, mark, encoding, newline):
    (tmp_path / "a").write_bytes((mark + TEXT.replace("\n", newline)).encode(encoding))
    assert read_text(tmp_path / "a") == TEXT


def test_a_stray_byte_leaves_the_rest_of_a_file_as_it_is(tmp_path):
    (tmp_path / "a").write_bytes(b"# Ren\xe9e\n" + TEXT.encode())
    assert read_text(tmp_path / "a") == f"# Renée\n{TEXT}"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_what_cant_be_read_is_refused_with_its_cause(tmp_path, encoding):
    (tmp_path / "pool.toml").write_bytes('extends = "default"\n'.encode(encoding))
    done = chaos("run", "baseline", "--dry-run", "--pool", tmp_path / "pool.toml")
    assert done.returncode == 2
    assert "pool.toml: holds NUL bytes, so it is UTF-16 with no byte order mark, UTF-32" in done.stderr


def test_a_pipe_is_read_only_if_something_writes_to_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="a pipe that nothing was written to"):
        read_text(tmp_path / "pipe")
    reading, writing = os.pipe()
    os.write(writing, TEXT.encode())
    os.close(writing)
    assert read_text(f"/dev/fd/{reading}") == TEXT
    os.close(reading)
