"""Small evidence folders for the checks that read logs."""

import tarfile
from pathlib import Path

from chaos.model.case import CaseRecord, DagRecord, Ending, FaultRecord, NodeRecord, Role, Submission
from chaos.model.evidence import Evidence
from chaos.model.snapshot import Snapshot
from tests.logs import written as w

VANILLA = Submission("vanilla", "vanilla", 1, "jobs", "jobs/job.log")
CHAIN = DagRecord("jobs/d.dagman.out", "jobs/d.nodes.log", ("A", "B"), (("A", "B"),))
DAG = Submission("dag", "dag", 9, "jobs", "jobs/d.dagman.log", dag=CHAIN)


def ad(cluster, proc=0, **attributes):
    return {"ClusterId": cluster, "ProcId": proc, "JobStatus": 4, "ExitCode": 0} | attributes


def evidence(folder, files, *, submission=VANILLA, queue=(), history=None, excuses=(), utc_offset=0, **case):
    """A file given as None is left out."""
    for name, data in ({"nodes/ap/log/MasterLog": w.banner("master", 7)} | files).items():
        if data is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    record = CaseRecord(
        "case",
        "tag",
        nodes=(NodeRecord("ap", (Role.SUBMIT,), utc_offset=utc_offset),),
        started=w.START,
        submissions=(submission,),
        faults=(FaultRecord(0, "fault", "", excuses=tuple(excuses)),),
        **{"ending": Ending.DRAINED} | case,
    )
    return Evidence(folder, record, after=Snapshot(w.START + 1000, queue), job_history=history)


def unpack(recording, folder):
    with tarfile.open(Path(__file__).with_name(recording)) as archive:
        archive.extractall(folder, filter="data")


def outcome(findings):
    return [(found.code, "doubt" if found.inconclusive else found.severity) for found in findings]
