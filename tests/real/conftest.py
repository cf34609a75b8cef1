import textwrap

import pytest

from tests.command import run


@pytest.fixture
def run_source(tmp_path):
    """Runs an experiment file with this text, after the usual imports."""

    def run_it(source, *words):
        path = tmp_path / "trial.py"
        imports = "from chaos import Case, Experiment, PoolChange, Promise, faults, nodes, when, workloads"
        path.write_text(f"{imports}\n{textwrap.dedent(source)}")
        return run(tmp_path / "run", path, *words)

    return run_it


@pytest.fixture
def pool_file(tmp_path):
    def write(text):
        path = tmp_path / "pool.toml"
        path.write_text(f'extends = "default"\n{textwrap.dedent(text)}')
        return path

    return write
