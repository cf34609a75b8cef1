"""A parallel job ends while the schedd is halfway through releasing another job's claim on the same node.

The startd waits for the rest of that command, and the schedd for the startd to take its next one. After
their timeouts the parallel job's claim stays. In the control the job ends once the release is through.
"""

from chaos import Case, Experiment, PoolChange, faults, when, workloads

jobs = [workloads.Parallel(ranks=1), workloads.Vanilla(jobs=1, duration=15)]
one_node = PoolChange({"execute": 'START = Machine == "ep1.chaos.test"'}, cpus=2)
EXITING = "send in DCSchedd::recycleShadow"
RELEASING = "send to execute in SecManStartCommand::sendAuthInfo_inner"
ANSWERING = "send to submit in DaemonCommandProtocol::ReadCommand"


def going_on(shadow: when.Trigger, startd: when.Trigger) -> Case:
    ended = when.gate_open().then(when.step_landed(1))
    steps = [
        faults.CrashAt("shadow", EXITING, action="pause", after=True, until=shadow),
        # A startd answers every command at the same point. This pause makes the release its next one.
        faults.CrashAt("schedd", RELEASING, action="pause", when=ended, until=when.after(2)),
        faults.CrashAt("startd", ANSWERING, action="pause", when=when.step_landed(2), until=startd),
    ]
    return Case(jobs, steps, one_node)


experiment = Experiment(
    cases={
        "trigger": going_on(shadow=when.step_landed(3), startd=when.step_undone(1).then(when.after(1))),
        "control": going_on(shadow=when.step_undone(3).then(when.after(1)), startd=when.now()),
    }
)
