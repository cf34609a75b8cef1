import pytest


@pytest.fixture
def folder(tmp_path):
    """Writes `files` with their text, and `more` empty. In a text, `@/` stands for the folder."""

    def write(files, more=()):
        for name, data in (dict.fromkeys(more, "") | files).items():
            path = tmp_path / name
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if isinstance(data, bytes):
                path.write_bytes(data)
            elif not name.endswith("/"):
                path.write_text(data.replace("@/", f"{tmp_path}/"))
        return tmp_path

    return write
