"""An execute node reboots under running jobs. They run again, in fresh profiles, and complete once.

In `trigger` the jobs have profiles. It fails if Windows goes down before their starters have deleted them.
In `control` they have none. In `service` they have, and only HTCondor's service is restarted.
"""

from chaos import Case, Experiment, Promise, faults, workloads

with_profiles = workloads.Vanilla(jobs=2, load_profile=True)
without = workloads.Vanilla(jobs=2, system="windows")
promises = [Promise.ONLY_VICTIMS_RERUN]

experiment = Experiment(
    cases={
        "trigger": Case([with_profiles], [faults.Reboot()], promises=promises),
        "control": Case([without], [faults.Reboot()], promises=promises),
        "service": Case([with_profiles], [faults.RestartService()], promises=promises),
    }
)
