from dataclasses import replace

import pytest

from chaos.engine.standings import Standings
from chaos.model import stored
from chaos.model.findings import Verdict
from chaos.model.results import CaseResult, RunResult


@pytest.mark.parametrize("count", [0, 1, 3])
def test_it_writes_what_a_plain_save_would(tmp_path, count):
    awkward = '\n "cases": [],\n\n é \u2028'
    cases = [CaseResult(f"{n}", Verdict.PASS, reason=awkward, phases={"a": 1}) for n in range(count)]
    result, standings = RunResult(1, Verdict.PASS, tuple(cases), awkward), Standings(tmp_path)
    standings.save(result)
    result = replace(result, cases=tuple(replace(case, verdict=Verdict.FAIL) for case in cases))
    standings.save(result)
    stored.save(tmp_path / "plain.json", result)
    assert (tmp_path / "result.json").read_text() == (tmp_path / "plain.json").read_text()
