"""The HTCondor configuration of a node that the harness makes, and the record of what it set there."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chaos.model.case import Override, Role
from chaos.model.errors import InputError
from chaos.model.text import read_text
from chaos.pool.tables import BaseSpec
from chaos.scenario.changes import PoolChange

DOMAIN = "chaos.test"
OWNER = "chaos"
OWN_FOLDER = "/etc/htcondor-chaos"
FOLDERS = {"LOG": "/var/log/condor", "SPOOL": "/var/spool/condor", "EXECUTE": "/var/lib/condor/execute"}
_MOST_FILES = 500
_SHORTEST_LEASE = 20
_SHORTEST_ALIVE_INTERVAL = 10
_SHORTEST_UPDATE_INTERVAL = 5
_ALIVES_PER_LEASE = 8
"""As with stock timers. Any more brings known_bugs/v25/reconnect_match_dropped within reach."""
_DEDICATED_LEASE = 120
"""The dedicated scheduler blocks for 45 s on a dead node, and its other claims have to outlast that."""
# HTCondor's own LOCAL_CONFIG_DIR_EXCLUDE_REGEXP.
_IGNORED = re.compile(r"\..*|.*~|#.*|.*\.(rpmsave|rpmnew|dpkg-old|dpkg-dist|cfsaved)")
_ASSIGNMENT = re.compile(r"^[ \t]*([\w.]+)[ \t]*=[ \t]*(.*?)[ \t]*$", re.MULTILINE)

_DEFAULTS = f"""
DAEMON_LIST = MASTER
RUNBENCHMARKS = false
MAIL = /bin/true
ENABLE_URL_TRANSFERS = false
STARTD_DETECT_GPUS =
RESERVED_DISK = 0
CREATE_CORE_FILES = false
CONDOR_FSYNC = false
STARTD_CRON_LOG_NON_ZERO_EXIT = true
COLLECTOR_QUERY_WORKERS = 0
SCHEDD_QUERY_WORKERS = 0
UID_DOMAIN = {DOMAIN}
"""

_SHORT_TIMERS = """
NEGOTIATOR_INTERVAL = 4
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
SCHEDD_INTERVAL = 2
SCHEDD_MIN_INTERVAL = 0
SCHEDD_SEND_RESCHEDULE = false
UPDATE_INTERVAL = 4
MASTER_UPDATE_INTERVAL = 10
POLLING_INTERVAL = 2
ALIVE_INTERVAL = {alive}
STARTER_UPDATE_INTERVAL = {update}
CLASSAD_LIFETIME = 20
JOB_DEFAULT_LEASE_DURATION = {lease}
UNUSED_CLAIM_TIMEOUT = 30
REQUEST_CLAIM_TIMEOUT = 20
MATCH_TIMEOUT = 20
RECONNECT_BACKOFF_CEILING = 2
MASTER_BACKOFF_CONSTANT = 1
MASTER_BACKOFF_FACTOR = 1
MASTER_BACKOFF_CEILING = 2
PROCD_MAX_SNAPSHOT_INTERVAL = 2
PARENT_CHECK_FIRST_INTERVAL = 2
PARENT_CHECK_INTERVAL = 2
TCP_KEEPALIVE_INTERVAL = 10
MachineMaxVacateTime = 10
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
SCHEDULER_UNIVERSE_COOL_DOWN_DURATION = 2
"""

_REQUIRED = f"""
CONDOR_HOST = cm.{DOMAIN}
COLLECTOR_HOST = $(CONDOR_HOST)
NETWORK_INTERFACE = *
ENABLE_IPV6 = false
LOG = {FOLDERS["LOG"]}
SPOOL = {FOLDERS["SPOOL"]}
EXECUTE = {FOLDERS["EXECUTE"]}
FILESYSTEM_DOMAIN = $(FULL_HOSTNAME)
TRUST_DOMAIN = {DOMAIN}
SEC_PASSWORD_DIRECTORY = {OWN_FOLDER}/keys
SEC_PASSWORD_FILE = {OWN_FOLDER}/keys/POOL
SEC_TOKEN_POOL_SIGNING_KEY_FILE = {OWN_FOLDER}/keys/POOL
SEC_DEFAULT_AUTHENTICATION = REQUIRED
SEC_DEFAULT_AUTHENTICATION_METHODS = FS, IDTOKENS, PASSWORD
SEC_READ_AUTHENTICATION_METHODS = $(SEC_DEFAULT_AUTHENTICATION_METHODS), ANONYMOUS
SEC_CLIENT_AUTHENTICATION_METHODS = $(SEC_READ_AUTHENTICATION_METHODS)
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = condor@*, condor_pool@*
ALLOW_NEGOTIATOR = $(ALLOW_DAEMON)
ALLOW_ADMINISTRATOR = root@*, $(ALLOW_DAEMON)
DISCARD_SESSION_KEYRING_ON_STARTUP = false
ENABLE_KERNEL_TUNING = false
BASE_CGROUP =
"""

_BY_ROLE = {
    Role.MANAGER: "DAEMON_LIST = $(DAEMON_LIST) COLLECTOR NEGOTIATOR",
    Role.SUBMIT: "DAEMON_LIST = $(DAEMON_LIST) SCHEDD",
    Role.EXECUTE: f"""
DAEMON_LIST = $(DAEMON_LIST) STARTD
DedicatedScheduler = "DedicatedScheduler@ap.{DOMAIN}"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
""",
}


@dataclass(frozen=True)
class _Layer:
    name: str
    text: str
    reason: str | None
    """Why the harness sets it. None for the user's own text."""


def keepalive(timers: str, rate: int) -> dict[str, str]:
    """The kernel probes a silent peer in real seconds, and some builds of HTCondor leave that to it."""
    interval, probes = (5, 5) if timers == "short" else (75, 9)
    seconds = {"time": 7200, "intvl": interval}
    settings = {name: math.ceil(value / rate) for name, value in seconds.items()} | {"probes": probes}
    return {f"net.ipv4.tcp_keepalive_{name}": str(value) for name, value in settings.items()}


def user_files(spec: BaseSpec, role: Role) -> list[Path]:
    paths = [path for folder in spec.config_dirs.of(role) for path in Path(folder).iterdir()]
    paths = [path for path in paths if path.is_file() and not _IGNORED.fullmatch(path.name)]
    if len(paths) > _MOST_FILES:
        raise InputError(f"config_dirs.{role}: more than {_MOST_FILES} files. Is it a config.d folder?")
    return sorted(paths, key=lambda path: path.name)


class NodeSettings:
    """The layers of one role's configuration. Later ones win."""

    def __init__(self, spec: BaseSpec, change: PoolChange, role: Role) -> None:
        self.role = role
        self._spec, self._change = spec, change
        self._cpus = change.cpus or spec.shape.cpus
        wanted = spec.shape.run_accounts if change.run_accounts is None else change.run_accounts
        # The numbers of dynamic slots run past the number of cores while old slots are being deleted.
        slots = [f"1_{n}" for n in range(1, 4 * self._cpus + 1)] + [f"{n}" for n in range(1, self._cpus + 1)]
        self.run_accounts = [f"slot{slot}" for slot in slots] if wanted and role is Role.EXECUTE else []
        self._layers = list(self._stack())

    def _slots(self) -> str:
        layout = f"NUM_CPUS = {self._cpus}\nSLOT_TYPE_1 = "
        kind = self._change.slots or self._spec.shape.slots
        # The dedicated scheduler loses track of dynamic slots: see docs/known-bugs.md.
        if kind == "static" or (kind == "auto" and self._change.dedicated):
            return f"{layout}cpus=1\nNUM_SLOTS_TYPE_1 = {self._cpus}\nSLOT_TYPE_1_PARTITIONABLE = false"
        return f"{layout}100%\nNUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1_PARTITIONABLE = true"

    def _accounts(self) -> str:
        lines = [f"{account.upper()}_USER = {account}" for account in self.run_accounts]
        pattern = "slot[0-9_]+" if self.run_accounts else ""
        return "\n".join(
            [*lines, "STARTER_ALLOW_RUNAS_OWNER = false", f"DEDICATED_EXECUTE_ACCOUNT_REGEXP = {pattern}"]
        )

    def _stack(self) -> Iterator[_Layer]:
        spec, change, execute = self._spec, self._change, self.role is Role.EXECUTE
        yield _Layer("defaults", _DEFAULTS + (self._slots() if execute else ""), "suits a container")
        for path in user_files(spec, self.role):
            yield _Layer(f"user-{re.sub(r'[^A-Za-z0-9._-]', '_', path.name)}", read_text(path), None)
        if spec.timers == "short":
            lease = max(change.lease, _DEDICATED_LEASE if change.dedicated else _SHORTEST_LEASE)
            alive = max(_SHORTEST_ALIVE_INTERVAL, lease // _ALIVES_PER_LEASE)
            # The shadow counts the lease from the starter's last update, so those must be well within it.
            update = max(_SHORTEST_UPDATE_INTERVAL, lease // _ALIVES_PER_LEASE)
            timers = _SHORT_TIMERS.format(lease=lease, alive=alive, update=update)
            yield _Layer("timers", timers, "short timers")
        yield _Layer("pool", _REQUIRED + _BY_ROLE[self.role], "the pool needs it to form")
        if execute:
            yield _Layer("accounts", self._accounts(), "run accounts")
        own = [self._slots()] if execute and (change.slots or change.cpus) else []
        if "SPOOL" in change.small_disks:
            own.append("JOB_DEFAULT_REQUESTDISK = 1024")  # DAGMan starts only if SPOOL has this much free
        own += [change.config[key] for key in ("all", self.role) if key in change.config]
        yield _Layer(
            "experiment", "\n".join(re.sub(r"(?m)^[ \t]+", "", text) for text in own), "the experiment"
        )
        yield _Layer("pool-file", "\n".join(spec.config.of(self.role)), None)

    def files(self) -> dict[str, str]:
        layers = {
            f"{OWN_FOLDER}/config/{n:03}-{layer.name}": layer.text + "\n"
            for n, layer in enumerate(self._layers)
        }
        # Sorts after the image's own files.
        return layers | {"/etc/condor/config.d/zzzz-chaos": "".join(f"include : {path}\n" for path in layers)}

    def overrides(self) -> list[Override]:
        """The harness's settings that are in force."""
        users: dict[str, str] = {}
        made: dict[str, Override] = {}
        for layer in self._layers:
            for name, value in _ASSIGNMENT.findall(layer.text):
                if layer.reason is None:
                    users[name.upper()] = value
                    made.pop(name.upper(), None)
                else:
                    made[name.upper()] = Override(
                        self.role, name, value, layer.reason, users.get(name.upper())
                    )
        return list(made.values())
