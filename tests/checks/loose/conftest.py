import pytest

from chaos.checks.loose import check_paths


@pytest.fixture
def diagnose(tmp_path):
    """Writes files, given by name or as one `job.log`, into a folder and checks it."""

    def run(files, **options):
        for name, data in (files if isinstance(files, dict) else {"job.log": files}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data)
        return check_paths([str(tmp_path)], **options).findings

    return run
