"""What the clock that jumps needs to know of this machine and its containers."""

import contextlib
import os
import platform
import sys
from collections.abc import Collection
from functools import cache
from ipaddress import IPv4Address
from pathlib import Path

from chaos.model.errors import PoolError
from chaos.pool.jumping.threads import MACHINES
from chaos.providers.docker.machine import is_podman
from chaos.transports.docker import engine

MEMORY = Path("/dev/shm")
_CGROUPS = Path("/sys/fs/cgroup")
_RETRANSMITTING = "01"
_TICKS = 100
_ARP_SECONDS = 1.1


def _engine_process() -> Path | None:
    """There is none to be seen from inside a container, or where the engine is in a virtual machine."""
    for name in Path("/proc").glob("[0-9]*/comm"):
        with contextlib.suppress(OSError):
            if name.read_bytes() == b"dockerd\n" and MEMORY.samefile(f"{name.parent}/root{MEMORY}"):
                return name.parent
    return None


@cache
def obstacle() -> str | None:
    """Why the timekeeper couldn't see every thread of a pool."""
    if sys.platform != "linux" or platform.machine() not in MACHINES:
        return f"it needs Linux on {' or '.join(MACHINES)}"
    if os.geteuid() != 0:
        return "only root may see what the pool's processes wait for"
    client = engine()
    if is_podman():
        return "it needs Docker, and the engine is Podman"
    info = client.info()
    if any("rootless" in option or "userns" in option for option in info.get("SecurityOptions") or ()):
        return "the engine runs its containers in a user namespace"
    local = client.base_url == "http+docker://localhost" and info["KernelVersion"] == platform.release()
    if not local or not (process := _engine_process()):
        return "the engine's processes aren't on this machine, or are hidden from the harness"
    if info.get("DefaultRuntime", "runc") not in ("runc", "crun"):
        return f"the engine's runtime is {info['DefaultRuntime']}, and not runc"
    try:
        (process / "syscall").read_bytes()
    except OSError:
        return "the kernel doesn't tell which system call a process is in"
    return None if os.access(MEMORY, os.W_OK) else f"{MEMORY} can't be written"


def cgroup_of(container: str, pid: int) -> str:
    """The folder that counts the container's CPU time. Its first process may have moved further down."""
    rows = [line.split(":", 2) for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()]
    legacy = [(_CGROUPS / "cpuacct", path) for _, names, path in rows if "cpuacct" in names.split(",")]
    for root, path in legacy or [(_CGROUPS, path) for _, names, path in rows if not names]:
        before, found, after = path.partition(container)
        if found and (folder := root / f"{before}{found}{after.partition('/')[0]}".lstrip("/")).is_dir():
            return str(folder)
    raise PoolError(f"The cgroup of container {container[:12]} isn't under {_CGROUPS}. Use a fixed --clock.")


def resending_seconds(pid: int, off: Collection[str]) -> float:
    """Until that process's node has next tried to reach the live peers that it has lost packets to."""
    seconds = [0.0]
    for row in map(str.split, Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]):
        peer = IPv4Address(int(row[2].partition(":")[0], 16).to_bytes(4, sys.byteorder))
        timer, _, ticks = row[5].partition(":")
        connecting = row[3] == "02"  # the library sends a SYN again by itself
        if timer == _RETRANSMITTING and int(row[6], 16) and not connecting and str(peer) not in off:
            seconds.append(int(ticks, 16) / _TICKS * 1.15 + 0.05)  # the kernel's timers may be an eighth late
    for row in map(str.split, Path(f"/proc/{pid}/net/arp").read_text().splitlines()[1:]):
        if row[2] == "0x0" and row[0] not in off:
            seconds.append(_ARP_SECONDS)
    return max(seconds)
