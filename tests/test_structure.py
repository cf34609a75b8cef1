"""What each part of the source may know about. import-linter holds the imports; this holds the names."""

import ast
import re

from chaos import faults
from tests.command import ROOT

SOURCE = ROOT / "chaos"


def nodes_in(paths):
    for path in paths:
        tree = ast.parse(path.read_text())
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if not (isinstance(node, ast.Constant) and node in docstrings):
                yield f"{path.relative_to(SOURCE)}:{getattr(node, 'lineno', 0)}", node


def words(node):
    """The names and strings of one node of the tree."""
    found = (getattr(node, key, None) for key in ("id", "attr", "name", "module", "arg", "value"))
    return [word for word in found if isinstance(word, str)]


def test_the_engine_names_no_single_fault():
    classes = [value for value in vars(faults).values() if isinstance(getattr(value, "kind", None), str)]
    assert faults.KillNode in classes
    names = {name for one in classes for name in (one.__name__, one.kind)}
    named = [
        (where, word)
        for where, node in nodes_in(SOURCE.glob("engine/**/*.py"))
        for word in words(node)
        if re.fullmatch(r"chaos\.faults\.(?!base$).*", word)
        # A kind such as `remove` is also a list's method.
        or (word in names and (isinstance(node, ast.Constant) or word[0].isupper()))
    ]
    assert named == []
