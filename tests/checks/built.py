"""Builds the whole evidence of a small case that passes, from a few lines. Times are seconds after START."""

from dataclasses import replace
from types import SimpleNamespace

from chaos.checks.judge import judge
from chaos.faults.base import Target
from chaos.model.case import Attempt, Canary, CaseRecord, Ending, FaultRecord, NodeRecord, Role, Submission
from chaos.model.evidence import Evidence
from chaos.model.findings import verdict_of
from chaos.model.snapshot import NodeState, Process, Snapshot
from tests.logs import written as w

LEASE = 20
END = 5000
ROLES = {"cm": Role.MANAGER, "ap": Role.SUBMIT, "ep1": Role.EXECUTE, "ep2": Role.EXECUTE, "ep3": Role.EXECUTE}
DAEMONS = {
    Role.MANAGER: {"master": "MasterLog", "collector": "CollectorLog", "negotiator": "NegotiatorLog"},
    Role.SUBMIT: {"master": "MasterLog", "schedd": "SchedLog"},
    Role.EXECUTE: {"master": "MasterLog", "startd": "StartLog"},
}
ENDS = {
    "evicted": [(4, "Job was evicted.")],
    "cut off": [(22, "Job disconnected, attempting to reconnect"), (24, "Job reconnection failed")],
    "silence": [],
    "retried": [(4, "Job was evicted.\n\t(1) Job terminated and was requeued")],
    "held": [(12, "Job was held.\n\tvia condor_hold\n\tCode 1 Subcode 0"), (13, "Job was released.")],
    "held by its own policy": [
        (12, "Job was held.\n\tPeriodicHold\n\tCode 3 Subcode 0"),
        (13, "Job was released."),
    ],
    "held by the site": [
        (12, "Job was held.\n\tToo much memory\n\tCode 34 Subcode 0"),
        (13, "Job was released."),
    ],
}


class Built:
    """One cluster of a user's own jobs, on a pool with three execute nodes."""

    def __init__(self, folder, *promises):
        self.folder, self.promises = folder, promises
        self.events, self.history, self.faults, self.attempts = [], [], [], []
        self.lines = {}
        for node, role in ROLES.items():
            for pid, (daemon, log) in enumerate(DAEMONS[role].items(), 10):
                self.lines[node, log] = w.banner(daemon, pid, at=-60)

    def say(self, node, log, at, *messages):
        self.lines[node, log] = self.lines.get((node, log), b"") + w.daemon(*messages, at=at)
        return self

    def job(self, *runs, status=0, lingers=0, **attributes):
        """Each run is (node, start, end), and each but the last also says how it ended: see ENDS.

        With `lingers`, the job keeps its own records, and its lost runs live on for so many seconds.
        """
        proc = len(self.history)
        job = f"1.{proc}"

        def log(code, at, text):
            self.events.append(
                (at, f"{code:03} (001.{proc:03}.000) {w.clock(at, '%Y-%m-%d %H:%M:%S')} {text}\n...\n")
            )

        log(0, 1, f"Job submitted from host: {w.HOST}")
        for node, start, end, *how in runs:
            log(1, start, f"Job executing on host: {w.HOST}\n\tSlotName: slot1@{node}")
            for code, text in (
                ENDS[how[0]]
                if how
                else [(5, f"Job terminated.\n\t(1) Normal termination (return value {status})")]
            ):
                log(code, end, text)
            self.say("ap", "SchedLog", start, f"Starting add_shadow_birthdate({job})")
            self.say("ap", "ShadowLog", start, f"Initializing a VANILLA shadow for job {job}")
            self.say(node, "StartLog", start, f"slot1: Remote job ID is {job}")
            starting = (f"Starting a VANILLA universe job with ID: {job}", "Create_Process succeeded, pid=50")
            self.say(node, "StarterLog.slot1", start, *starting)
            if lingers:
                alive = ((w.START + start, w.START + end + lingers * bool(how)),)
                self.attempts.append(Attempt(f"job{proc}", job, node, 50, alive, completed=not how))
        times = {"QDate": w.START + 1, "EnteredCurrentStatus": w.START + runs[-1][2]}
        ad = {"ClusterId": 1, "ProcId": proc, "JobStatus": 4, "JobUniverse": 5, "ExitCode": status}
        self.history.append(ad | times | {"NumJobStarts": len(runs), "JobLeaseDuration": LEASE} | attributes)
        return self

    def fault(self, fault, node, start, end, victims=()):
        """With the tickets that the fault itself gives."""
        role = ROLES[node]
        place = SimpleNamespace(
            facts=SimpleNamespace(config={}),
            name=node,
            roles=(role,),
            execute_folders=["/execute"] * (role is Role.EXECUTE),
        )
        pool = SimpleNamespace(timers=SimpleNamespace(lease=LEASE))
        start, end = w.START + start, w.START + end
        target = Target(pool, place, "step", list(victims), None, start=start, end=end, landed=start + 1)
        tickets = (*fault.excuses(target), *fault.restarts(target))
        record = FaultRecord(
            len(self.faults) + 1, fault.kind, str(fault), node, tuple(victims), start, end, True
        )
        self.faults.append(replace(record, undone=True, excuses=tickets, landed=start + 1, recovered=end))
        return self

    def evidence(self, **changes):
        files = {f"nodes/{node}/log/{log}": data for (node, log), data in self.lines.items()}
        files["jobs/job.log"] = "".join(
            text for _, text in sorted(self.events, key=lambda one: one[0])
        ).encode()
        for name, data in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)
        case = CaseRecord(
            "case",
            "tag",
            promises=self.promises,
            nodes=tuple(
                NodeRecord(name, (role,), machine=name, run_accounts="slot.*") for name, role in ROLES.items()
            ),
            submissions=(
                Submission("submit", "submit", 1, "jobs", "jobs/job.log", len(self.history), schedd="ap"),
            ),
            faults=tuple(self.faults),
            attempts=tuple(self.attempts),
            started=w.START - 60,
            ended=w.START + END,
            ending=Ending.DRAINED,
            settled=True,
            opening_canary=Canary(True),
            closing_canary=Canary(True),
        )
        return Evidence(
            self.folder, replace(case, **changes), _snapshot(0), _snapshot(END), tuple(self.history)
        )

    def outcome(self, **changes):
        """The verdict, and the code of each finding."""
        findings = judge(self.evidence(**changes))
        return verdict_of(findings), {finding.code for finding in findings}


def _snapshot(at):
    def state(role):
        daemons = enumerate(DAEMONS[role], 10)
        return NodeState(
            tuple(
                Process(pid, 1 if pid == 10 else 10, "0", "root", f"condor_{name}") for pid, name in daemons
            ),
            (),
            (),
        )

    executes = (name for name, role in ROLES.items() if role is Role.EXECUTE)
    slots = tuple({"Name": f"slot1@{name}", "Machine": name, "State": "Unclaimed"} for name in executes)
    return Snapshot(w.START + at, (), slots, {name: state(role) for name, role in ROLES.items()})
