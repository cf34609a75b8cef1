"""Every fault that applies to a lone execute node, several to a case, since a VM has only the real clock."""

from chaos import Case, Experiment, Promise, faults, when, workloads

two = [workloads.Vanilla(jobs=2)]
briefly, requeued = when.after(3), when.victims_requeued()
rerun = when.victims_rerun()

experiment = Experiment(
    cases={
        "suspends": Case(
            [*two, workloads.Dag.diamond()],
            [
                faults.Suspend(until=briefly),
                faults.SuspendByPolicy(when=when.victims_continued(), until=briefly),
                faults.Reconfigure(
                    "startd", config="MAX_STARTD_LOG = 20000000", when=when.victims_continued()
                ),
                faults.FreezeDaemon("startd", until=briefly),
            ],
            promises=[Promise.NO_RERUN],
        ),
        "daemons": Case(
            two,
            [
                faults.KillDaemon("starter", until=requeued),
                faults.CrashDaemon("startd", when=rerun),
                faults.KillDaemon("master", when=rerun),
                # For longer than the unit's RestartSec.
                faults.KeepDown("master", crash=True, when=rerun, until=when.after(65)),
                faults.RestartDaemon("startd", fast=True, when=rerun),
            ],
        ),
        "commands": Case(
            two,
            [
                faults.Vacate(),
                faults.Hold(when=rerun),
                faults.Drain(fast=True, when=rerun),
                faults.CrashChild(when=rerun),
                faults.Remove(),
            ],
        ),
        "network": Case(
            two,
            [
                faults.PacketLoss(until=briefly),
                faults.LimitBandwidth(until=briefly),
                faults.Partition(until=requeued),
            ],
        ),
        "power": Case(
            two,
            [
                faults.PauseNode(until=when.after(8)),
                faults.KillNode(until=requeued),
                faults.RestartNode(when=rerun),
            ],
        ),
        "parallel": Case([workloads.Parallel(ranks=2)], [faults.KillDaemon("starter", until=requeued)]),
    }
)
