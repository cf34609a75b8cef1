from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml, Skipped

from chaos.report.junit import run_document
from tests.report import made


def outcomes(result):
    (suite,) = JUnitXml.fromstring(run_document(result))
    return suite, {case.name: [type(one) for one in case.result] for case in suite}


def test_inconclusive_is_an_error_and_only_a_skip_is_skipped():
    verdicts = ["pass", "fail", "inconclusive", "skipped"]
    suite, told = outcomes(made.run(None, *(made.case(verdict, verdict) for verdict in verdicts)))
    assert told == {"pass": [], "fail": [Failure], "inconclusive": [Error], "skipped": [Skipped]}
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (4, 1, 1, 1)


@pytest.mark.parametrize(
    "result",
    [
        made.run(None),
        made.run(None, made.case("a", "skipped")),
        made.run(None, made.case("a", "pass"), left_behind=("container x",)),
    ],
    ids=["no case", "all skipped", "left behind"],
)
def test_a_run_that_doesnt_exit_0_is_never_green(result):
    assert result.exit_status != 0
    assert [Error] in outcomes(result)[1].values()


def test_repetitions_have_names_of_their_own():
    _, told = outcomes(made.run(None, made.case("a", "pass"), made.case("a", "fail", repetition=2)))
    assert told == {"a": [], "a #2": [Failure]}


def test_hostile_text_stays_text():
    result = made.run(None, made.case("a", "fail", made.error("jobs/held", made.HOSTILE)))
    failure = ElementTree.fromstring(run_document(result)).find(".//failure")
    assert failure.get("message") == "jobs/held: " + made.HOSTILE.replace(
        "\x1b[31m\x01\x00", r"\x1b[31m\x01\x00"
    )
    assert not list(failure)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=()), max_size=20))
def test_any_text_leaves_the_xml_valid(text):
    case = made.case(text, "fail", made.error(summary=text), reason=text)
    assert ElementTree.fromstring(run_document(made.run(None, case, command=text))).get("failures") == "1"


def test_secrets_are_taken_out():
    case = made.case("a", "fail", made.error(summary="can't fetch https://me:hunter2@files.chaos.test/in"))
    assert b"hunter2" not in run_document(made.run(None, case))
