"""Every fault that applies to a lone execute node, several to a case, since a VM has only the real clock."""

from chaos import Case, Experiment, Promise, faults, when, workloads

one = [workloads.Vanilla(jobs=1)]
briefly, requeued, rerun = when.after(2), when.victims_requeued(), when.victims_rerun()
continued = when.victims_continued()

experiment = Experiment(
    cases={
        "gentle": Case(
            [*one, workloads.Parallel(ranks=2), workloads.Dag.chain(2)],
            [
                faults.Suspend(until=briefly),
                faults.SuspendByPolicy(when=continued, until=briefly),
                faults.Reconfigure("startd", config="MAX_STARTD_LOG = 20000000", when=continued),
                faults.FreezeDaemon("startd"),
                faults.PacketLoss(),
                faults.LimitBandwidth(),
                faults.CrashChild(),
            ],
            promises=[Promise.NO_RERUN],
        ),
        "daemons": Case(
            one,
            [
                faults.KillDaemon("starter", until=requeued),
                faults.CrashDaemon("startd", when=rerun),
                faults.KillDaemon("master", when=rerun),
                # For longer than the unit's RestartSec.
                faults.KeepDown("master", crash=True, when=rerun, until=when.after(62)),
                faults.RestartDaemon("startd", fast=True, when=rerun),
                faults.Vacate(when=rerun),
                faults.Hold(when=rerun),
                faults.Drain(fast=True, when=rerun),
                faults.Partition(when=rerun, until=requeued),
                faults.Remove(when=rerun),
            ],
        ),
        "power": Case(
            one,
            [
                faults.PauseNode(until=when.after(8)),
                faults.KillNode(until=requeued),
                faults.RestartNode(when=rerun),
            ],
        ),
    }
)
