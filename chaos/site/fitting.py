"""The least that has to change in a site's configuration for it to run in a container."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from chaos.model.topology import Role
from chaos.site import access
from chaos.site.names import Named, host_of
from chaos.site.paths import Found, Use, named_paths
from chaos.site.reading import Reading, items

NEEDED = "the pool needs it to form"
NO_PRIVATE_MOUNTS = "A container can't give a job mounts of its own, so MOUNT_UNDER_SCRATCH had no effect."
ROLE_DAEMONS = {
    Role.MANAGER: ("COLLECTOR", "NEGOTIATOR"),
    Role.SUBMIT: ("SCHEDD",),
    Role.EXECUTE: ("STARTD",),
}
_OF_A_ROLE = {daemon for daemons in ROLE_DAEMONS.values() for daemon in daemons}
_NEED_OTHER_HOSTS = re.compile(r"HAD|REPLICATION|GANGLIAD|METRICD|ADSTASH|KBDD|ROOSTER|CREDMON_\w+")
_OUTSIDE = r"FLOCK_(TO|COLLECTOR_HOSTS|NEGOTIATOR_HOSTS)|CONDOR_VIEW_HOST|HAD_LIST|REPLICATION_LIST"
_DAEMON_LOGS = r"(MASTER|COLLECTOR|NEGOTIATOR|SCHEDD|SHADOW|STARTD|STARTER|SHARED_PORT|PROCD)_LOG"
_MEBIBYTES_A_CORE = 512
Change = tuple[str, Mapping[str, str]]
"""Why, as a clause, and the settings."""


@dataclass(frozen=True)
class Fit:
    reading: Reading
    changes: Sequence[Change] = ()
    notes: Sequence[str] = field(default_factory=list)
    """What isn't tested, where no changed setting says so."""

    @property
    def tracks_by_cgroup(self) -> bool:
        """Nothing else would find the site a job's orphans, so without one they would be a false alarm."""
        return bool(self.reading["BASE_CGROUP"]) and not self.reading["DEDICATED_EXECUTE_ACCOUNT_REGEXP"]


def wanted_paths(reading: Reading, role: Role) -> list[str]:
    """Those that `fit` has to know about."""
    programs = [reading[name] for name in (*reading.daemons, "SINGULARITY")]
    return [*filter(None, programs), *(one.path for one in named_paths(reading, role))]


def listed(words: Sequence[str], most: int = 6) -> str:
    shown = [*words[:most], *([f"{len(words) - most} more"] if len(words) > most else [])]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _only_if_set(reading: Reading, values: Mapping[str, str]) -> dict[str, str]:
    return {name: value for pattern, value in values.items() for name in reading.matching(pattern)}


def _daemons(reading: Reading, role: Role, found: Mapping[str, Found]) -> Iterator[Change]:
    kept = [
        daemon
        for daemon in reading.daemons
        if daemon in ("MASTER", *ROLE_DAEMONS[role])
        or (daemon not in _OF_A_ROLE and not _NEED_OTHER_HOSTS.fullmatch(daemon) and reading[daemon] in found)
    ]
    wanted = list(dict.fromkeys(["MASTER", *kept, *ROLE_DAEMONS[role]]))
    if wanted != reading.daemons:
        reason = NEEDED if kept == reading.daemons else "a node runs only the daemons of its one role"
        yield reason, dict.fromkeys(["DAEMON_LIST", *reading.matching("DAEMON_LIST")], " ".join(wanted))


def _hosts(reading: Reading, nodes: Sequence[Named]) -> Iterator[Change]:
    def names(role: Role) -> set[str]:
        whole = [name for node in nodes if node.role is role for name in node.names]
        return {*whole, *(name.partition(".")[0] for name in whole)}

    manager = next(node.name for node in nodes if node.role is Role.MANAGER)
    moved, single = {}, {}
    for name in dict.fromkeys(
        ["CONDOR_HOST", "COLLECTOR_HOST", *reading.matching("COLLECTOR_HOST|CCB_ADDRESS")]
    ):
        addresses = items(reading[name]) or ([""] if name in ("CONDOR_HOST", "COLLECTOR_HOST") else [])
        if addresses and host_of(addresses[0]) not in names(Role.MANAGER):
            port = re.fullmatch(r"[^:<\[]*(:\d+)", addresses[0])
            moved[name] = manager + (port[1] if port else "")
        elif addresses[1:] and name != "CONDOR_HOST":
            single[name] = addresses[0]
    yield "the pool's central manager isn't at that address", moved
    yield "the pool has one central manager", single
    roles = {"NEGOTIATOR_HOST": Role.MANAGER, "SCHEDD_HOST": Role.SUBMIT, "CREDD_HOST": Role.SUBMIT}
    elsewhere = {
        name: ""
        for name, role in roles.items()
        if name in reading.own and host_of(reading[name].rpartition("@")[2]) not in names(role)
    }
    yield (
        "the pool reaches nothing outside",
        elsewhere | _only_if_set(reading, {_OUTSIDE: "", "(SEND)?MAIL": "/bin/true"}),
    )


def _container(reading: Reading, role: Role, found: Mapping[str, Found]) -> Iterator[Change]:
    network = {
        "NETWORK_INTERFACE": "*",
        "PRIVATE_NETWORK_INTERFACE|TCP_FORWARDING_HOST|NETWORK_HOSTNAME": "",
        "NO_DNS": "false",
    }
    versions = {"ENABLE_IPV4": "true"} if reading["ENABLE_IPV4"].lower() == "false" else {}
    versions |= {"ENABLE_IPV6": "false"} if reading.is_true("ENABLE_IPV6") else {}
    yield "a container has one interface of its own, with IPv4", _only_if_set(reading, network) | versions
    yield "the nodes share no file system", _only_if_set(reading, {"FILESYSTEM_DOMAIN": "$(FULL_HOSTNAME)"})
    yield "a container has its own condor account", _only_if_set(reading, {"CONDOR_IDS": ""})
    privileged = ["DISCARD_SESSION_KEYRING_ON_STARTUP", "ENABLE_KERNEL_TUNING"]
    if role is Role.EXECUTE:
        privileged += ["USE_PID_NAMESPACES", "STARTD_ENFORCE_DISK_LIMITS", "USE_GID_PROCESS_TRACKING"]
    yield "a container lacks the privilege", {name: "false" for name in privileged if reading.is_true(name)}
    # Whoever is told that the pool has no cgroups needn't be told this too.
    yield (
        NEEDED,
        {
            "BASE_CGROUP": "",
            **({} if "FILESYSTEM_DOMAIN" in reading.own else {"FILESYSTEM_DOMAIN": "$(FULL_HOSTNAME)"}),
        },
    )
    if role is Role.EXECUTE and reading["SINGULARITY"] not in found:
        yield "the nodes have no Apptainer", _only_if_set(reading, {"SINGULARITY_JOB": "false"})


def _slots_need(reading: Reading, resource: str) -> int:
    """The sum of what the slot types name in whole numbers. A share fits any machine."""
    total = 0
    for name in reading.matching(r"SLOT_TYPE_\d+"):
        amount = re.search(rf"(?i)\b(?:{resource})\w*\s*=\s*(\d+)\s*(,|$)", reading[name])
        count = reading[f"NUM_SLOTS_TYPE_{name.rpartition('_')[2]}"]
        total += int(amount[1]) * int(count) if amount and count.isdecimal() else 0
    return total


def _size(reading: Reading, cpus: int) -> Iterator[Change]:
    def number(name: str) -> int:
        return int(reading[name]) if reading[name].isdecimal() else 0

    cores = max(_slots_need(reading, "c"), number("NUM_SLOTS") if "NUM_SLOTS" in reading.own else 0)
    memory = number("RESERVED_MEMORY") + max(_slots_need(reading, "m|r"), cpus * _MEBIBYTES_A_CORE)
    short = {"NUM_CPUS": cores > cpus and cores, "MEMORY": memory > number("DETECTED_MEMORY") > 0 and memory}
    claimed = {name: str(need) for name, need in short.items() if need and name not in reading.own}
    yield "the site's slots need more than a node has", claimed


def _evidence(reading: Reading) -> Iterator[Change]:
    stray = {
        name: reading.settings[name].default or reading.settings[name.rpartition(".")[2]].default
        for name in reading.matching(_DAEMON_LOGS)
        if posixpath.dirname(reading[name]) != reading["LOG"].rstrip("/")
    }
    stray |= _only_if_set(reading, {"LOG_TO_SYSLOG": "false"})
    stray |= {} if reading["HISTORY"] else {"HISTORY": "$(SPOOL)/history"}
    yield "the checks read the history, and the logs in LOG", stray


def _notes(reading: Reading, role: Role, found: Mapping[str, Found]) -> Iterator[str]:
    if role is Role.EXECUTE and reading.matching("MACHINE_RESOURCE_INVENTORY_GPUS"):
        yield "The nodes have no GPUs."
    if role is Role.EXECUTE and reading["MOUNT_UNDER_SCRATCH"].strip('"'):
        yield NO_PRIVATE_MOUNTS
    for named in named_paths(reading, role):
        if named.use is Use.OTHER and named.path not in found:
            yield f"{named.setting} names {named.path}, which isn't in the site folder or on the nodes."


def fit(
    reading: Reading,
    role: Role,
    nodes: Sequence[Named],
    found: Mapping[str, Found],
    *,
    network: str,
    cpus: int,
) -> Fit:
    """`found` is what there is of `wanted_paths`, and `network` holds the addresses of `nodes`."""
    admitted = access.admissions(reading, nodes, network)
    changes = [
        *_daemons(reading, role, found),
        *_hosts(reading, nodes),
        *_container(reading, role, found),
        *(_size(reading, cpus) if role is Role.EXECUTE else ()),
        *_evidence(reading),
        ("the pool has none of the site's certificates or keytabs", access.methods(reading)),
        (NEEDED, {name: ", ".join([reading[name], *twins]) for name, twins in admitted.items()}),
    ]
    notes = list(_notes(reading, role, found))
    twins = [twin.partition("/")[2] for added in admitted.values() for twin in added]
    if network in twins:
        notes.append(
            "The nodes don't have the site's addresses, so an address in an ALLOW list admitted all."
        )
    if strangers := [node.name for node in nodes if node.name in twins]:
        notes.append(
            f"The site has no name for {listed(strangers)}, so the ALLOW lists were widened to admit "
            f"{'them' if strangers[1:] else 'it'}. List a name for every node under [names] in site.toml."
        )
    return Fit(reading, [change for change in changes if change[1]], notes)
