"""Runs made up from the model's own classes, for tests of what reads them."""

import time

from chaos.model import stored
from chaos.model.case import CaseRecord, FaultRecord, NodeRecord, Role, Submission
from chaos.model.evidence import snapshot_file
from chaos.model.findings import Finding, Proof, Severity, Verdict, doubt, worst
from chaos.model.results import RESULT_FILE, CaseResult, RunResult
from chaos.model.snapshot import Snapshot

START = 1_740_000_000
HOSTILE = "<script>document.title='owned'</script> \"double\" 'single' & ]]> \x1b[31m\x01\x00 end"
NODES = tuple(
    NodeRecord(name, (role,), machine=f"{name}.chaos.test")
    for name, role in {
        "cm": Role.MANAGER,
        "ap": Role.SUBMIT,
        "ep1": Role.EXECUTE,
        "ep2": Role.EXECUTE,
    }.items()
)


def error(signature="jobs/stuck", summary="job 2.0 is stuck.", **more):
    check, code = signature.split("/")
    return Finding(check, Severity.ERROR, code, summary, **more)


def case(name, verdict, *findings, **more):
    """A verdict of `rejected` is an inconclusive case whose submit file was refused."""
    usual = {
        "fail": (error(),),
        "inconclusive": (doubt("evidence", "starved", "The clock was starved."),),
        "rejected": (doubt("evidence", "submit_rejected", "condor_submit refused two.sub"),),
    }
    more.setdefault("condor_versions", ("23.9.6",))
    told = Verdict("inconclusive" if verdict == "rejected" else verdict)
    return CaseResult(name, told, findings=findings or usual.get(verdict, ()), **more)


def run(folder, *cases, **more):
    more = {
        "pool": "default",
        "started": "2025-02-19T21:20:00+00:00",
        "command": "htcondor-chaos run all",
    } | more
    result = RunResult(1, worst(one.verdict for one in cases), cases, **more)
    if folder:
        stored.save(folder / RESULT_FILE, result)
    return result


def stamp(seconds, form="%Y-%m-%d %H:%M:%S"):
    return time.strftime(form, time.gmtime(START + seconds))


def event(code, job, seconds, text="", rank=0):
    cluster, proc = map(int, job.split("."))
    return f"{code:03} ({cluster:03}.{proc:03}.{rank:03}) {stamp(seconds)} {text}\n...\n"


def started(job, seconds, slot, node):
    address = f"<127.0.0.1:9618?alias={node}.chaos.test>"
    return event(1, job, seconds, f"Job executing on host: {address}\n\tSlotName: {slot}@{node}.chaos.test")


def ended(job, seconds, status=0):
    return event(5, job, seconds, f"Job terminated.\n\t(1) Normal termination (return value {status})")


def evidence(folder, events, *, seconds=100, faults=(), logs=None):
    submission = Submission("vanilla", "vanilla", 2, "jobs/vanilla", "jobs/vanilla/events.log")
    record = CaseRecord(
        "trial[vanilla]",
        "r1",
        nodes=NODES,
        submissions=(submission,),
        faults=faults,
        started=START,
        ended=START + seconds,
    )
    stored.save(folder / "case.json", record)
    stored.save(snapshot_file(folder, "before"), Snapshot(START))
    for name, text in {submission.event_log: "".join(events), **(logs or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def outage(folder, *, jobs=2):
    """A run in which ep1 dies under job 2.0, and its startd then crashes."""
    events = [started("2.0", 5, "slot1_1", "ep1"), event(24, "2.0", 50, "Job reconnection failed")]
    events += [started("2.0", 60, "slot1_1", "ep2"), ended("2.0", 90)]
    for proc in range(1, jobs):
        begin = 10 + proc // 6 * 3
        events += [
            started(f"2.{proc}", begin, f"slot1_{2 + proc % 3}", f"ep{1 + proc % 2}"),
            ended(f"2.{proc}", begin + 3),
        ]
    lines = ["** condor_startd (CONDOR_STARTD) STARTING UP", "the line before", HOSTILE, "the line after"]
    log = "".join(f"{stamp(70 + n, '%m/%d/%y %H:%M:%S')} {line}\n" for n, line in enumerate(lines))
    kill = FaultRecord(
        1, "kill_node", "kill_node on ep1", "ep1", ("2.0",), START + 20, START + 70, True, "it is off"
    )
    where = "nodes/ep1/log/StartLog"
    evidence(folder / "trial", events, seconds=max(100, jobs // 2 + 20), faults=(kill,), logs={where: log})
    crash = error(
        "daemons/crash", "The startd crashed.", node="ep1", proofs=(Proof(where, 3, log.split("\n")[2]),)
    )
    held = error("jobs/held", f"job 2.0 is on hold: {HOSTILE}", job="2.0")
    return run(
        folder, case("quiet[dag]", "pass"), case("trial[vanilla]", "fail", held, crash, evidence="trial")
    )
