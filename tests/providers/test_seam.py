"""What is particular to one provider stays with it."""

import ast
import re

from tests.command import ROOT

_MAY_NAME_THEM = ("providers/", "transports/", "moved.py", "cli/starter/pool.toml")
_OWN_TABLES = {"hosts", "allow", "docker"}
_UNDER_POOLS = ("model/", "logs/", "checks/")
SOURCES = {
    name: path.read_text()
    for path in (ROOT / "chaos").rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
    if not (name := path.relative_to(ROOT / "chaos").as_posix()).startswith(_MAY_NAME_THEM)
}


def test_nothing_else_names_docker_or_ssh():
    assert "engine/session.py" in SOURCES and "report/templates/run.html" in SOURCES
    named = [
        f"{name}:{number}"
        for name, text in SOURCES.items()
        for number, line in enumerate(text.splitlines(), 1)
        if re.search(r"docker|podman|paramiko|(?<![a-z])(open)?ssh", line, re.IGNORECASE)
        and "universe" not in line  # HTCondor has one of that name, for jobs
        and "prterun" not in line  # Open MPI's own complaint, in a job's output
    ]
    assert named == []


def test_nothing_else_reads_the_tables_of_a_provider():
    read = [
        f"{name}:{node.lineno}"
        for name, text in SOURCES.items()
        if name.endswith(".py") and not name.startswith(_UNDER_POOLS)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Attribute) and node.attr in _OWN_TABLES
    ]
    assert read == []
