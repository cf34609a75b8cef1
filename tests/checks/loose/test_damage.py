import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.checks.loose import check_paths
from chaos.model.errors import InputError
from chaos.model.findings import verdict_of
from tests.logs import written as w

FIRST, SECOND = w.log(w.life(1)), w.log(w.life(2))


@st.composite
def damaged_logs(draw):
    """A log whose job 2 has no end, with a part overwritten, added, removed or cut off."""
    form = draw(st.sampled_from(w.FORMS))
    codes = draw(st.sampled_from([(0,), (0, 1), (0, 1, 6)]))
    before, lost, after = (w.log(events, form) for events in (w.life(1), w.life(2, codes), w.life(3, at=9)))
    data = before + lost + after
    start = draw(st.integers(0, len(data)) | st.integers(len(before), len(before + lost)))
    size = draw(st.integers(1, 8) | st.integers(1, 2000))
    kind = draw(st.sampled_from(["nuls", "overwrite", "insert", "remove", "truncate"]))
    junk = draw(st.binary(min_size=1, max_size=8) | st.sampled_from([b"...\n", b"\n", b"5", b"\t", b"> "]))
    if kind == "nuls":
        return data[:start] + bytes(size) + data[start + size :]
    if kind == "overwrite":
        return data[:start] + junk + data[start + len(junk) :]
    if kind == "insert":
        return data[:start] + junk + data[start:]
    # At least one of the job's headers must leave a trace, or this is simply another log, and a clean one.
    if kind == "remove":
        return data[:start] + data[start + min(size, 60 if codes[1:] else 15) :]
    return data[: max(start, len(before) + 1)]


@settings(derandomize=True, deadline=None, max_examples=1500)
@given(data=damaged_logs(), finished=st.booleans())
def test_no_damage_turns_a_lost_job_into_a_pass(tmp_path_factory, data, finished):
    path = tmp_path_factory.getbasetemp() / "damaged.log"
    path.write_bytes(data)
    try:
        findings = check_paths([str(path)], finished=finished).findings
    except InputError:
        return
    assert verdict_of(findings) != "pass"


@pytest.mark.parametrize("junk", [bytes(4096), bytes(3 << 20), b"stray text\n", b"\xff\xfe\x01\n"], ids=len)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_unexplained_bytes_are_reported_with_their_offset(diagnose, junk, newline):
    first = FIRST.replace(b"\n", newline)
    (found,) = diagnose(first + junk + SECOND)
    assert found.inconclusive
    assert f"at offset {len(first)} (line {first.count(10) + 1})" in found.summary


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (FIRST[:-4] + SECOND, "torn_event"),
        (FIRST[:-40] + SECOND, "torn_event"),
        (FIRST[:-8] + w.log([w.Ev(0, 2)])[12:], "torn_event"),
        (FIRST + w.log([w.Ev(0, 2)], "json").replace(b'r": 0', b'r": 8', 1), "unexplained_bytes"),
        (FIRST + SECOND[:-4], "cut_event"),
        (FIRST + SECOND[:-40], "cut_event"),
        (FIRST + SECOND[:10], "unexplained_bytes"),
        (FIRST + w.log(w.life(2), "xml")[:-30], "cut_event"),
    ],
    ids=range(8),
)
def test_a_broken_event_is_a_doubt(diagnose, data, code):
    findings = diagnose(data)
    assert (verdict_of(findings), findings[0].code) == ("inconclusive", code)


def test_a_missing_separator_hides_no_run_after_the_end(diagnose):
    assert diagnose(FIRST[:-4] + w.log([w.Ev(1, 1)]))[0].code == "ran_after_end"


def test_a_number_that_changed_to_an_end_is_no_end(diagnose):
    data = w.log(w.life(1, (0, 1, 6))).replace(b"006 (", b"005 (")
    assert {found.code for found in diagnose(data)} == {"wrong_title", "no_end"}


@pytest.mark.parametrize("harmless", [b"\n\n", b"...\n", b"\xef\xbb\xbf"])
def test_blank_lines_and_extra_separators_are_explained(diagnose, harmless):
    assert diagnose(FIRST + harmless + SECOND) == ()
