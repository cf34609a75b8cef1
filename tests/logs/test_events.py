import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.logs.events import EventFeed, read_events
from chaos.model.errors import InputError
from tests.logs import written as w
from tests.needs import bindings

quick = settings(derandomize=True, deadline=None, max_examples=80)
any_events = st.lists(
    st.builds(
        w.Ev,
        code=st.sampled_from([0, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 22, 24, 40]),
        cluster=st.integers(1, 2**31 - 1),
        proc=st.integers(0, 5000),
        subproc=st.integers(0, 3),
        at=st.integers(0, 5 * 86400),
        exit=st.integers(0, 255),
        node=st.sampled_from(["", "A"]),
    ),
    min_size=1,
    max_size=12,
)


def parsed(data):
    feed = EventFeed()
    return feed.feed(data) + feed.close()


@pytest.mark.parametrize("form", ["iso", "yearless", "subsecond", "xml", "json"])
@quick
@given(events=any_events, newline=st.sampled_from([b"\n", b"\r\n"]))
def test_agrees_with_htcondor_on_clean_logs(tmp_path_factory, form, events, newline):
    htcondor = bindings()
    path = tmp_path_factory.mktemp("clean") / "job.log"
    path.write_bytes(w.log(events, form).replace(b"\n", newline))
    theirs = list(htcondor.JobEventLog(str(path)).events(0))
    ours = list(read_events(path))
    assert len(ours) == len(theirs) == len(events)
    for mine, reference in zip(ours, theirs, strict=True):
        assert (mine.code, mine.cluster, mine.proc) == (reference.type, reference.cluster, reference.proc)
        assert mine.subproc == reference["Subproc"]
        assert w.clock(int(mine.time) - w.START, "%m-%dT%H:%M:%S") == reference["EventTime"][5:19]
        if mine.code == 5:
            assert f"(return value {reference['ReturnValue']})" in mine.text


@quick
@given(events=any_events, forms=st.lists(st.sampled_from(w.FORMS), min_size=1), size=st.integers(1, 900))
def test_a_mixed_log_reads_the_same_in_pieces_of_any_size(events, forms, size):
    data = "".join(w.one(event, forms[n % len(forms)]) for n, event in enumerate(events)).encode()
    feed = EventFeed()
    got = [event for at in range(0, len(data), size) for event in feed.feed(data[at : at + size])]
    assert got == parsed(data)
    assert [(e.code, e.cluster, e.proc, e.subproc) for e in got] == [event[:4] for event in events]


@pytest.mark.parametrize("form", w.FORMS)
def test_an_event_is_held_back_until_it_is_complete(form):
    data, feed = w.log([w.Ev(5, 1)], form), EventFeed()
    assert feed.feed(data[:-3]) == []
    assert [event.code for event in feed.feed(data[-3:])] == [5]


def test_an_event_has_its_text_time_and_line():
    submit, execute = parsed(w.log(w.life(12, (0, 1), node="A")))
    assert submit.text == f"Job submitted from host: {w.HOST}\n    DAG Node: A"
    assert (execute.job, execute.time, execute.line) == ("12.0", w.START + 1, 4)


def test_time_goes_forward_over_new_year():
    old, new = parsed(
        b"000 (001.000.000) 12/31 23:59:59 Job submitted\n...\n"
        b"001 (001.000.000) 01/01 00:00:01 Job executing\n...\n"
    )
    assert new.time - old.time == 2


@pytest.mark.parametrize("form", ["iso", "xml", "json"])
@pytest.mark.parametrize("kept", [30, 60, 95])
def test_the_event_after_a_torn_one_is_found(form, kept):
    data = w.log([w.Ev(0, 1)], form) + w.log([w.Ev(6, 1)], form)[:kept] + w.log([w.Ev(5, 1)], form)
    assert parsed(data)[-1].code == 5


def test_a_nested_ad_does_not_override_the_event():
    ad = json.loads(w.one(w.Ev(5, 1), "json")) | {"ToE": {"Cluster": 7}}
    nested = '    <a n="ToE"><c>\n    <a n="Cluster"><i>7</i></a>\n</c></a>\n</c>'
    data = json.dumps(ad, indent=4) + "\n" + w.one(w.Ev(5, 1), "xml").replace("</c>", nested)
    assert [event.job for event in parsed(data.encode())] == ["1.0", "1.0"]


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="can't be read"):
        list(read_events(tmp_path / "none.log"))


@pytest.mark.parametrize(
    "text",
    [
        "000 (003.000.000) 2026-12-25 12:06:57 Job submitted from host: <127.0.0.1:9618>\n"
        '    [ DAGNodeName = "first"; JobBatchName = "a" ]\n...\n',
        '{"EventTypeNumber": 0, "Cluster": 3, "Proc": 0, "Subproc": 0, "EventTime": "2026-12-25T12:06:57",\n'
        ' "MyType": "SubmitEvent", "StructuredNotes": {"DAGNodeName": "first"}\n}\n',
        '<c>\n<a n="EventTypeNumber"><i>0</i></a><a n="Cluster"><i>3</i></a><a n="Proc"><i>0</i></a>\n'
        '<a n="EventTime"><s>2026-12-25T12:06:57</s></a>\n'
        '<a n="StructuredNotes"><c><a n="DAGNodeName"><s>first</s></a></c></a>\n</c>\n',
    ],
)
def test_a_dag_node_is_found_in_the_notes_of_htcondor_25(tmp_path, text):
    (tmp_path / "log").write_text(text)
    assert [event.dag_node for event in read_events(tmp_path / "log")] == ["first"]
