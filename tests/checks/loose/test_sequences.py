import pytest

from chaos.checks.loose import check_paths
from chaos.model.findings import verdict_of
from tests.logs import written as w
from tests.needs import sample


@pytest.mark.parametrize("form", ["iso", "xml", "json"])
@pytest.mark.parametrize(
    ("codes", "verdict", "expected"),
    [
        ((0, 1, 1, 5), "pass", []),
        ((0, 1, 22, 22, 24, 4, 1, 5), "pass", []),
        ((0, 1, 10, 4, 7, 12, 9), "pass", ["shadow_exception"]),
        ((0, 40, 40, 77, 5, 16), "pass", []),
        ((0, 1, 5, 22, 5), "pass", ["repeated_end"]),
        ((0, 1, 5, 9), "pass", ["repeated_end"]),
        ((0, 9, 9), "pass", ["repeated_end"]),
        ((0, 1, 5, 12), "pass", ["held_after_end"]),
        ((0, 13, 1, 5), "pass", ["released_unheld"]),
        ((0, 12, 1, 5), "pass", ["ran_while_held"]),
        ((1, 0, 5), "pass", ["no_submit"]),
        ((0, 1, 5, 0, 1, 5), "pass", ["id_reused"]),
        ((0, 1, 0, 1, 5), "inconclusive", ["no_end", "id_reused"]),
        ((0, 1, 6), "inconclusive", ["no_end"]),
        ((6,), "inconclusive", ["no_end", "no_submit"]),
        ((0, 1, 5, 1), "fail", ["ran_after_end"]),
        ((0, 9, 1, 5), "fail", ["ran_after_end", "repeated_end"]),
    ],
)
def test_sequences(diagnose, form, codes, verdict, expected):
    findings = diagnose(w.log(w.life(1, codes), form))
    assert (verdict_of(findings), [found.code for found in findings]) == (verdict, expected)


def test_two_ends_with_different_results_fail(diagnose):
    assert [f.code for f in diagnose(w.log([*w.life(1), w.Ev(5, 1, exit=3)]))] == ["ends_differ"]


def test_jobs_that_failed_on_their_own_are_one_note(diagnose):
    (note,) = diagnose(w.log([event for job in range(1, 9) for event in w.life(job, exit=2)]))
    assert (note.severity, note.count) == ("note", 8)


def test_a_parallel_job_ends_as_a_whole(diagnose):
    events = [w.Ev(0, 1), w.Ev(0, 1, 1), *(w.Ev(14, 1, 0, rank) for rank in range(3)), w.Ev(1, 1)]
    assert diagnose(w.log([*events, w.Ev(15, 1, 0, 2), w.Ev(5, 1)])) == ()


def test_noop_nodes_are_told_apart_by_subproc(diagnose):
    events = [w.Ev(code, 0, 2147483647, subproc) for subproc in (1, 2) for code in (0, 5)]
    assert diagnose(w.log([*events, w.Ev(16, -1, -1, -1)])) == ()


@pytest.mark.parametrize(("made", "verdict"), [(None, "inconclusive"), (1, "pass"), (2, "fail")])
def test_a_late_cluster_is_held_to_its_count(diagnose, made, verdict):
    closing = [w.Ev(36, 1, -1, exit=made)] if made else []
    assert verdict_of(diagnose(w.log([w.Ev(35, 1, -1), *w.life(1), *closing]))) == verdict


def test_many_open_jobs_are_one_finding(diagnose):
    (found,) = diagnose(w.log([w.Ev(0, job) for job in range(1, 51)]))
    assert (found.count, [proof.line for proof in found.proofs]) == (50, [1, 3, 5, 7, 9])


@pytest.mark.parametrize(
    ("name", "finished", "verdict"),
    [
        ("late_abort.log", False, "pass"),
        ("evicted.log", False, "pass"),
        ("held_then_removed.log", False, "pass"),
        ("running.log", False, "inconclusive"),
        ("running.log", True, "fail"),
        ("dag_success", True, "pass"),
    ],
)
def test_public_samples(name, finished, verdict):
    path = sample(name)
    assert verdict_of(check_paths([str(path)], finished=finished).findings) == verdict


@pytest.mark.parametrize(("codes", "expected"), [((22, 23), ["output_refused"]), ((6,), [])])
def test_output_that_is_refused_after_a_reconnection_fails(diagnose, codes, expected):
    error = (
        b"021 (001.000.000) 2025-02-19 21:20:20 Error from starter on slot1@ep:\n"
        b"\tRepeated attempts to transfer output failed for unknown reasons\n...\n"
    )
    log = w.log(w.life(1, (0, 1, *codes))) + error + w.log(w.life(1, (4, 1, 5)))
    assert [found.code for found in diagnose(log)] == expected


@pytest.mark.parametrize(("factory", "verdict"), [(True, "pass"), (False, "inconclusive")])
def test_a_job_that_a_restarted_schedd_materializes_again_is_one_job(diagnose, factory, verdict):
    opened = b"035 (001.-01.000) 2025-02-19 21:00:00 Cluster submitted from host: <127.0.0.1:9618>\n...\n"
    first = b"000 (001.000.000) 2025-02-19 21:00:01 Job submitted from host: <127.0.0.1:9618>\n...\n"
    closed = (
        b"036 (001.-01.000) 2025-02-19 22:00:00 Cluster removed\n\tMaterialized 1 jobs from 1 items.\n...\n"
    )
    log = first + w.log(w.life(1))
    assert verdict_of(diagnose(opened + log + closed if factory else log)) == verdict
