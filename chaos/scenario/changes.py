"""What a case changes in the pool before it starts."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from chaos.model.errors import InputError, nearest
from chaos.scenario import values

Disk = Literal["EXECUTE", "SPOOL", "LOG", "EVENT_LOG"]
_CONFIG_KEYS = ("all", "manager", "submit", "execute")


@dataclass(frozen=True)
class PoolChange:
    """A field left at its default keeps what the pool file says."""

    config: Mapping[str, str] = field(default_factory=dict)
    """HTCondor configuration under `all`, `manager`, `submit` or `execute`."""
    run_accounts: bool | None = None
    slots: Literal["partitionable", "static"] | None = None
    cpus: int | None = None
    lease: int = 0
    """The shortest job lease, in seconds, that the case can work with."""
    execute_nodes: int = 1
    """The fewest that it can work with."""
    folders: tuple[str, ...] = ()
    """Made on every node, for the condor account."""
    small_disks: tuple[Disk, ...] = ()
    """Put on small file systems of their own, so that they can be filled."""
    real_clock: bool = False
    """The case depends on something that the accelerated clock leaves real."""
    dedicated: bool = False
    """The case has parallel jobs. It follows from the workloads, and asks for no change by itself."""
    orphans: bool = False
    """Its jobs leave children that only a cgroup or a run account can track. It follows from the steps."""
    openmpi: bool = False
    """Execute nodes get Open MPI, and HTCondor's `openmpiscript`."""
    apptainer: bool = False
    """Execute nodes get Apptainer."""
    gpus: bool = False
    """Execute nodes get a simulated GPU for each core."""
    web_server: bool = False
    """The access point serves the jobs' folders over HTTP, and jobs may name URLs."""
    wishes: tuple[str, ...] = ()
    """What a user's own jobs use, such as `gpus` or `shared_file_system`. Existing machines use their own."""
    outside: tuple[str, ...] = ()
    """What a user's own jobs need that no pool of containers has. It follows from the workloads."""
    managers: int = 1
    """The fewest central managers that it can work with. Several elect their negotiator by HAD."""
    access_points: int = 1
    """The fewest that it can work with."""
    schedd_failover: bool = False
    """A spare node shares the first access point's spool, and takes its schedd over."""
    ccb: bool = False
    """Execute nodes can be reached only through the collector's connection broker."""
    flocking: bool = False
    """Jobs may flock to a second pool."""
    fsync: bool | None = None
    """HTCondor syncs its files as it does at a site. Without it, the harness sets CONDOR_FSYNC to false."""
    shared_file_system: bool | None = None
    """Access points and execute nodes share the users' home, which holds the jobs' folder."""
    file_faults: bool = False
    """The shared file system can be made to fail or hang. It follows from the steps."""
    power_cuts: tuple[str, ...] = ()
    """The roles whose nodes get a disk that can lose unsynced writes. It follows from the steps."""
    cgroups: bool = False
    """Execute nodes track their jobs by cgroups."""
    packaged_unit: bool = False
    """Each master is run as the packaged systemd unit runs it."""
    memory_cgroups: tuple[str, ...] = ()
    """The roles on whose nodes a fault makes a cgroup. It follows from the steps."""
    delays: bool = False
    """Its nodes can hold packets back. It follows from the steps, as the next two do."""
    skews: bool = False
    """Its nodes' wall clocks can be set wrong."""
    name_server: bool = False
    """Its nodes ask a name server on their own loopback for the names that /etc/hosts lacks."""
    persistent_spool: bool = False
    """On Kubernetes, the access point's disks outlast its pod. Elsewhere they always outlast the node."""
    points: bool = False
    """Its daemons count the crash points that they pass. It follows from a step that arms one."""

    def __post_init__(self) -> None:
        if not isinstance(self.config, Mapping):
            values.refuse("PoolChange: config", 'text by role, such as {"all": "KNOB = 1"}', self.config)
        for key, text in self.config.items():
            if key not in _CONFIG_KEYS:
                hint = nearest(str(key), _CONFIG_KEYS)
                raise InputError(f"PoolChange: config has the unknown key '{key}'. {hint}")
            values.text(f"PoolChange: config['{key}']", text)
        if self.run_accounts is not None:
            values.flag("PoolChange: run_accounts", self.run_accounts)
        if self.slots is not None:
            values.one_of("PoolChange: slots", self.slots, ("partitionable", "static"))
        if self.cpus is not None:
            values.whole_number("PoolChange: cpus", self.cpus, 1, 64)
        values.seconds("PoolChange: lease", self.lease)
        values.whole_number("PoolChange: execute_nodes", self.execute_nodes, 0, 200)
        values.flag("PoolChange: real_clock", self.real_clock)
        values.flag("PoolChange: points", self.points)
        values.flag("PoolChange: persistent_spool", self.persistent_spool)
        values.whole_number("PoolChange: managers", self.managers, 1, 4)
        values.whole_number("PoolChange: access_points", self.access_points, 1, 8)
        for key in ("schedd_failover", "ccb", "flocking", "cgroups", "packaged_unit"):
            values.flag(f"PoolChange: {key}", getattr(self, key))
        for key in ("openmpi", "apptainer", "gpus", "web_server"):
            values.flag(f"PoolChange: {key}", getattr(self, key))
        for key in ("fsync", "shared_file_system", "file_faults"):
            if getattr(self, key) is not None:
                values.flag(f"PoolChange: {key}", getattr(self, key))
        if not isinstance(self.power_cuts, list | tuple):
            values.refuse("PoolChange: power_cuts", "a list of roles", self.power_cuts)
        for role in self.power_cuts:
            values.one_of("PoolChange: power_cuts", role, _CONFIG_KEYS[1:])
        for key, items in (("folders", self.folders), ("small_disks", self.small_disks)):
            if isinstance(items, str) or not isinstance(items, Collection):
                values.refuse(f"PoolChange: {key}", "a list", items)
        for folder in self.folders:
            if not re.fullmatch(r"/[^\n\0]*", str(folder)):
                values.refuse("PoolChange: each of folders", "a path that starts with /", folder)
        for disk in self.small_disks:
            values.one_of("PoolChange: small_disks", disk, get_args(Disk))

    def __or__(self, other: "PoolChange") -> "PoolChange":
        """Both changes; where they disagree, `other` wins."""
        texts = {key: [c.config[key] for c in (self, other) if key in c.config] for key in _CONFIG_KEYS}
        return PoolChange(
            config={key: "\n".join(dict.fromkeys(parts)) for key, parts in texts.items() if parts},
            run_accounts=self.run_accounts if other.run_accounts is None else other.run_accounts,
            slots=other.slots or self.slots,
            cpus=other.cpus or self.cpus,
            lease=max(self.lease, other.lease),
            execute_nodes=max(self.execute_nodes, other.execute_nodes),
            folders=tuple(dict.fromkeys((*self.folders, *other.folders))),
            small_disks=tuple(dict.fromkeys((*self.small_disks, *other.small_disks))),
            real_clock=self.real_clock or other.real_clock,
            persistent_spool=self.persistent_spool or other.persistent_spool,
            dedicated=self.dedicated or other.dedicated,
            orphans=self.orphans or other.orphans,
            points=self.points or other.points,
            delays=self.delays or other.delays,
            skews=self.skews or other.skews,
            name_server=self.name_server or other.name_server,
            fsync=self.fsync if other.fsync is None else other.fsync,
            shared_file_system=(
                self.shared_file_system if other.shared_file_system is None else other.shared_file_system
            ),
            file_faults=self.file_faults or other.file_faults,
            power_cuts=tuple(dict.fromkeys((*self.power_cuts, *other.power_cuts))),
            managers=max(self.managers, other.managers),
            access_points=max(self.access_points, other.access_points),
            schedd_failover=self.schedd_failover or other.schedd_failover,
            cgroups=self.cgroups or other.cgroups,
            packaged_unit=self.packaged_unit or other.packaged_unit,
            memory_cgroups=tuple(dict.fromkeys((*self.memory_cgroups, *other.memory_cgroups))),
            ccb=self.ccb or other.ccb,
            flocking=self.flocking or other.flocking,
            openmpi=self.openmpi or other.openmpi,
            apptainer=self.apptainer or other.apptainer,
            gpus=self.gpus or other.gpus,
            web_server=self.web_server or other.web_server,
            wishes=tuple(dict.fromkeys((*self.wishes, *other.wishes))),
            outside=tuple(dict.fromkeys((*self.outside, *other.outside))),
        )
