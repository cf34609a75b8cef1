import json

import pytest

from chaos.hosts.base import Action, Undo
from chaos.model.errors import InputError
from chaos.pool.journal import Journal

UNDO = (Undo("ep1", Action("remove_firewall_table", {"name": "one"})),)


def test_a_writer_killed_at_any_byte_loses_only_its_last_line(tmp_path):
    journal = Journal(tmp_path / "undo.jsonl")
    journal.promise("one", UNDO)
    whole = journal.path.stat().st_size
    journal.done("one")
    written = journal.path.read_bytes()
    for size in range(whole, len(written)):
        journal.path.write_bytes(written[:size])
        journal.promise("two", ())
        assert list(journal.pending().items()) == [("two", ()), ("one", UNDO)]


def test_a_newer_format_is_not_guessed_at(tmp_path):
    (path := tmp_path / "undo.jsonl").write_text(json.dumps({"format": 2, "name": "one"}) + "\n")
    with pytest.raises(InputError, match="Upgrade"):
        Journal(path).pending()
