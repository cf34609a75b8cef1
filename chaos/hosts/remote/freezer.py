"""Whether a process is frozen. A starter that has cgroups suspends a job so, and its state hides that."""

import contextlib

_CGROUPS = "/sys/fs/cgroup"


def is_frozen(memberships: str, root: str = _CGROUPS) -> bool:
    """`memberships` is the text of /proc/PID/cgroup."""
    for line in memberships.splitlines():
        _, controllers, path = line.split(":", 2)
        if "freezer" in controllers.split(","):
            files, sign = ["{}/{}{}/freezer.state".format(root, controllers, path)], "FROZEN"
        elif not controllers:
            files, sign = [root + mount + path + "/cgroup.events" for mount in ("", "/unified")], "frozen 1"
        else:
            continue
        for name in files:
            # The root cgroup has no such file, and a job's goes with the job.
            with contextlib.suppress(OSError), open(name) as file:
                if sign in file.read().splitlines():
                    return True
    return False
