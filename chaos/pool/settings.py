"""The HTCondor configuration of a node that the harness makes, and the record of what it set there."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from chaos.logs.secrets import redact_setting
from chaos.model.case import Override, Role
from chaos.model.errors import InputError
from chaos.model.text import decode, read_text
from chaos.pool.differences import replaces
from chaos.pool.tables import BaseSpec
from chaos.scenario.changes import PoolChange
from chaos.site.fitting import NEEDED, Fit
from chaos.site.folder import CONFIG_FOLDER, Entry, SiteFolder, load_site
from chaos.site.reading import bare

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
_IGNORED = re.compile(r"\..*|.*~|#.*|.*\.(pl|py|sh|rpmsave|rpmnew|dpkg-old|dpkg-dist|cfsaved)")
_ASSIGNMENT = re.compile(r"^[ \t]*([\w.]+)[ \t]*=[ \t]*(.*?)[ \t]*$", re.MULTILINE)

_DEFAULTS = f"""
DAEMON_LIST = MASTER
RUNBENCHMARKS = false
MAIL = /bin/true
ENABLE_URL_TRANSFERS = false
STARTD_DETECT_GPUS =
RESERVED_DISK = 0
CREATE_CORE_FILES = false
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
# These are stock. A shadow that sees its schedd die, just before the master kills it, evicts its job.
SHADOW.PARENT_CHECK_FIRST_INTERVAL = 15
SHADOW.PARENT_CHECK_INTERVAL = 120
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
_NARROWER = re.compile(
    r"(\w+\.)?(ALLOW_ADVERTISE_\w+|ALLOW_(READ|WRITE|DAEMON|NEGOTIATOR|ADMINISTRATOR)_\w+)"
)
_SLOT_LAYOUT = r"NUM_SLOTS|(NUM_SLOTS|SLOT)_TYPE_\d+(_PARTITIONABLE)?"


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


def site_of(spec: BaseSpec) -> SiteFolder:
    """With the files of `config_dirs` in its config.d."""
    site = load_site(Path(spec.site))
    trees = dict(site.trees)
    for role in Role:
        files = {f"{CONFIG_FOLDER}/{path.name}": read_text(path) for path in user_files(spec, role)}
        trees[role] = {
            **trees.get(role, {}),
            **{path: Entry(0o644, text.encode()) for path, text in files.items()},
        }
    return replace(site, trees=trees)


def own_texts(spec: BaseSpec) -> Iterator[tuple[str, str]]:
    """The user's files of configuration, each with a short name. A site's scripts aren't among them."""
    for path in dict.fromkeys(path for role in Role for path in user_files(spec, role)):
        yield path.name, read_text(path)
    for tree, files in load_site(Path(spec.site)).trees.items() if spec.site else ():
        for name, entry in files.items():
            is_script = entry.data is None or entry.data.startswith((b"#!", b"\x7fELF"))
            if not is_script and not _IGNORED.fullmatch(name.rpartition("/")[2]):
                yield f"{tree}{name}", decode(entry.data or b"")


def _lines(settings: Mapping[str, str]) -> str:
    return "".join(f"{name} = {value}\n" for name, value in settings.items())


class NodeSettings:
    """The layers of one role's configuration. Later ones win."""

    def __init__(
        self, spec: BaseSpec, change: PoolChange, role: Role, fit: Fit | None = None, *, features: str = ""
    ) -> None:
        """With `fit`, they go on top of a site's configuration, and change as little of it as they can."""
        self.role = role
        self._spec, self._change, self._fit, self._features = spec, change, fit, features
        self._cpus = change.cpus or spec.shape.cpus
        wanted = spec.shape.run_accounts if change.run_accounts is None else change.run_accounts
        asked = change.run_accounts is not None or "run_accounts" in spec.shape.model_fields_set
        self._accounts_asked = role is Role.EXECUTE and (asked or not spec.site)
        needed = self._accounts_asked or (role is Role.EXECUTE and change.orphans)
        # The numbers of dynamic slots run past the number of cores while old slots are being deleted.
        slots = [f"1_{n}" for n in range(1, 4 * self._cpus + 1)] + [f"{n}" for n in range(1, self._cpus + 1)]
        self.run_accounts = [f"slot{slot}" for slot in slots] if wanted and needed else []
        self._layers = list(self._stack())

    def _slots(self) -> str:
        layout = f"NUM_CPUS = {self._cpus}\nSLOT_TYPE_1 = "
        kind = self._change.slots or self._spec.shape.slots
        # The dedicated scheduler loses track of dynamic slots: see docs/known-bugs.md.
        if kind == "static" or (kind == "auto" and self._change.dedicated):
            return f"{layout}cpus=1\nNUM_SLOTS_TYPE_1 = {self._cpus}\nSLOT_TYPE_1_PARTITIONABLE = false"
        return f"{layout}100%\nNUM_SLOTS_TYPE_1 = 1\nSLOT_TYPE_1_PARTITIONABLE = true"

    def _instead_of_theirs(self) -> str:
        theirs = self._fit.reading.matching(r"NUM_SLOTS_TYPE_\d+") if self._fit else []
        return _lines(dict.fromkeys(theirs, "0")) + self._slots()

    def _accounts(self) -> str:
        lines = [f"{account.upper()}_USER = {account}" for account in self.run_accounts]
        pattern = "slot[0-9_]+" if self.run_accounts else ""
        return "\n".join(
            [*lines, "STARTER_ALLOW_RUNAS_OWNER = false", f"DEDICATED_EXECUTE_ACCOUNT_REGEXP = {pattern}"]
        )

    def _defaults(self) -> str:
        fsync = self._spec.shape.fsync if self._change.fsync is None else self._change.fsync
        text = _DEFAULTS + ("" if fsync else "CONDOR_FSYNC = false\n")
        text += self._slots() if self.role is Role.EXECUTE else ""
        if not self._fit:
            return text
        reading = self._fit.reading
        theirs = {*reading.own, "DAEMON_LIST", "UID_DOMAIN"}
        laid_out = reading.matching(_SLOT_LAYOUT)
        return _lines(
            {
                name: value
                for name, value in _ASSIGNMENT.findall(text)
                if name not in theirs and not (laid_out and re.fullmatch(_SLOT_LAYOUT, name))
            }
        )

    def _for_every_daemon(self, text: str) -> str:
        """A site's SCHEDD.NAME would win over our NAME."""
        ours = {name.upper(): value for name, value in _ASSIGNMENT.findall(text)}
        theirs = sorted(self._fit.reading.own) if self._fit else []
        return text + _lines(
            {name: ours.get(name, ours[bare(name)]) for name in theirs if "." in name and bare(name) in ours}
        )

    def _required(self, users: str) -> Iterator[_Layer]:
        if not self._fit:
            names = [name for name, _ in _ASSIGNMENT.findall(users) if _NARROWER.fullmatch(name.upper())]
            wider = {name: re.sub(r"ADVERTISE_\w+", "DAEMON", bare(name.upper())) for name in names}
            lists = {name: f"$({'_'.join(like.split('_')[:2])})" for name, like in wider.items()}
            yield _Layer("pool", _REQUIRED + _lines(lists) + _BY_ROLE[self.role], NEEDED)
            return
        yield from (_Layer("site", _lines(settings), reason) for reason, settings in self._fit.changes)

    def _stack(self) -> Iterator[_Layer]:
        spec, change, execute = self._spec, self._change, self.role is Role.EXECUTE
        yield _Layer("defaults", self._defaults(), "suits a container")
        texts = [(path.name, read_text(path)) for path in ([] if self._fit else user_files(spec, self.role))]
        for name, text in texts:
            yield _Layer(f"user-{re.sub(r'[^A-Za-z0-9._-]', '_', name)}", text, None)
        if spec.timers == "short":
            lease = max(change.lease, _DEDICATED_LEASE if change.dedicated else _SHORTEST_LEASE)
            alive = max(_SHORTEST_ALIVE_INTERVAL, lease // _ALIVES_PER_LEASE)
            # The shadow counts the lease from the starter's last update, so those must be well within it.
            update = max(_SHORTEST_UPDATE_INTERVAL, lease // _ALIVES_PER_LEASE)
            timers = _SHORT_TIMERS.format(lease=lease, alive=alive, update=update)
            yield _Layer("timers", self._for_every_daemon(timers), "short timers")
        yield from self._required("\n".join(text for _, text in texts))
        if self._accounts_asked:
            yield _Layer("accounts", self._accounts(), "run accounts")
        elif self.run_accounts and self._fit and self._fit.tracks_by_cgroup and not change.cgroups:
            yield _Layer("accounts", self._accounts(), "run accounts stood in for the site's cgroups")
        if self._features:
            yield _Layer("features", self._features, "the pool's features")
        own = [self._instead_of_theirs()] if execute and (change.slots or change.cpus) else []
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

    def text(self) -> str:
        return "\n".join(layer.text for layer in self._layers) + "\n"

    def changed(self, config: Mapping[str, str]) -> list[Override]:
        """What they did to a site's configuration, given the node's `config` with them in force."""
        assert self._fit
        reading, made = self._fit.reading, {}
        for layer in self._layers:
            for name, _ in _ASSIGNMENT.findall(layer.text):
                theirs, ours = redact_setting(name, reading[name]), config.get(name.upper(), "")
                differs = replaces(name, theirs, ours)
                if differs or layer.reason == NEEDED:
                    was = theirs if differs and name.upper() in reading.own else None
                    made[name.upper()] = Override(self.role, name, ours, layer.reason or "the pool file", was)
        return list(made.values())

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
                    theirs = users.get(name.upper())
                    was = (
                        redact_setting(name, theirs)
                        if theirs is not None and replaces(name, theirs, value)
                        else None
                    )
                    made[name.upper()] = Override(self.role, name, value, layer.reason, was)
        return list(made.values())
