"""The files and folders that a configuration names, and what each is for."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from chaos.hosts.base import Host
from chaos.model.topology import Role
from chaos.site.reading import Reading, bare, items


class Use(Enum):
    PROGRAM = auto()
    """HTCondor runs it, and no job works as it should without it."""
    TABLE = auto()
    """HTCondor reads it, and no job works as it should without it."""
    FOLDER = auto()
    """HTCondor keeps its state in it."""
    WRITTEN = auto()
    SECRET = auto()
    SOFTWARE = auto()
    """Part of HTCondor's installation."""
    OTHER = auto()


@dataclass(frozen=True)
class NamedPath:
    setting: str
    path: str
    use: Use


@dataclass(frozen=True)
class Found:
    """What is at a path of a node."""

    kind: str
    """file, folder, other or unreadable."""
    real: str
    mode: int = 0
    size: int = 0
    identity: str = ""
    lacks: str = ""
    """A script's interpreter, if the node doesn't have it."""
    names: Sequence[str] = ()
    problem: str = ""


_CRON = re.compile(r"(\w+_CRON|BENCHMARKS)_(\w+)_(EXECUTABLE|ARGS)")
_ANY = tuple(Role)
_SUBMIT, _EXECUTE = (Role.SUBMIT,), (Role.EXECUTE,)
_USES: Sequence[tuple[str, Use, Sequence[Role]]] = (
    (r"(STARTD_CRON|BENCHMARKS)_\w+_EXECUTABLE|USER_JOB_WRAPPER", Use.PROGRAM, _EXECUTE),
    (r"MACHINE_RESOURCE_INVENTORY_\w+", Use.PROGRAM, _EXECUTE),
    (r"\w+_HOOK_(FETCH_WORK|REPLY_FETCH|EVICT_CLAIM|PREPARE_JOB\w*|UPDATE_JOB_INFO|JOB_EXIT)",
     Use.PROGRAM, _EXECUTE),
    (r"SCHEDD_CRON_\w+_EXECUTABLE", Use.PROGRAM, _SUBMIT),
    (r"CLASSAD_USER_MAPFILE_\w+|CERTIFICATE_MAPFILE", Use.TABLE, _ANY),
    (r"DAGMAN_(CONFIG|INSERT_SUB)_FILE", Use.TABLE, _SUBMIT),
    (r"\w*(PASSWORD|PASSWD|SECRET|TOKENS?|CRED|CREDENTIAL|KEY|KEYTAB|CERT|PROXY)(_\w+|FILE|DIR)?|AUTH_SSL_\w+"
     r"|GSI_\w+|KERBEROS_\w+_(FILE|CACHE)|TRUST_DOMAIN_CA\w+|SEC_SYSTEM_KNOWN_HOSTS", Use.SECRET, _ANY),
    (r"(SLOT\w+_)?EXECUTE", Use.FOLDER, _EXECUTE),
    (r"LOG|SPOOL|LOCK|RUN|LOCAL_UNIV_EXECUTE|(\w*HISTORY|\w*LOCK|\w*SOCKET|PERSISTENT_CONFIG|TE?MP|FS_LOCAL)_DIR",
     Use.FOLDER, _ANY),
    (r"\w+_(LOG|LOCK|ADDRESS|ADDRESS_FILE|AD_FILE|REPORT|STATE_FILE|DATABASE(_FILE)?)|\w*HISTORY",
     Use.WRITTEN, _ANY),
    (r"RELEASE_DIR|S?BIN|LIB|LIBEXEC|INCLUDE|SHARE|LOCAL_DIR|ETC|CONFIG_ROOT|LOCAL_CONFIG_(DIR|FILE)"
     r"|MOUNT_UNDER_SCRATCH|GANGLIA_LIB\w*|SINGULARITY|JAVA|(SEND)?MAIL", Use.SOFTWARE, _ANY),
    (r"STARTD_CRON_\w+|BENCHMARKS_\w+|STARTER_\w+|SINGULARITY_\w+", Use.OTHER, _EXECUTE),
    (r"SCHEDD_CRON_\w+|JOB_(TRANSFORM|ROUTER)_\w+", Use.OTHER, _SUBMIT),
    (r".*", Use.OTHER, _ANY),
)  # fmt: skip
_PATH = re.compile(r"""(?:^|[\s,="'])(/[\w.@+-][^\s,"'|;:()$*?\\]*)""")
_MAP_USERS = {Role.MANAGER: ("COLLECTOR", "NEGOTIATOR"), Role.SUBMIT: ("SCHEDD",), Role.EXECUTE: ("STARTD",)}


def _is_read(name: str, reading: Reading, role: Role) -> bool:
    """A cron job or a map that no list names is only a definition."""
    if cron := _CRON.fullmatch(bare(name)):
        return cron[2] in items(reading[f"{cron[1]}_JOBLIST"].upper())
    if table := re.fullmatch(r"CLASSAD_USER_MAPFILE_(\w+)", bare(name)):
        lists = (reading[f"{daemon}_CLASSAD_USER_MAP_NAMES"].upper() for daemon in _MAP_USERS[role])
        return table[1] in items(" ".join(lists))
    return True


def _paths_in(value: str, use: Use) -> list[str]:
    if use in (Use.PROGRAM, Use.TABLE, Use.FOLDER, Use.WRITTEN) and "\n" not in value:
        return [value] if value.startswith("/") else []
    return _PATH.findall(value)


def _of_setting(name: str, reading: Reading, role: Role) -> Iterator[NamedPath]:
    use, roles = next((use, roles) for pattern, use, roles in _USES if re.fullmatch(pattern, bare(name)))
    if role not in roles or not _is_read(name, reading, role):
        return
    if bare(name).startswith("MACHINE_RESOURCE_INVENTORY_"):  # a command line
        paths = [(path, Use.OTHER if n else use) for n, path in enumerate(_PATH.findall(reading[name]))]
    else:
        paths = [(path, use) for path in _paths_in(reading[name], use)]
    for path, kind in paths:
        if not re.match(r"/(dev|proc|sys)(/|$)", path):
            yield NamedPath(name, posixpath.normpath(path), kind)


def named_paths(reading: Reading, role: Role, names: Iterable[str] | None = None) -> list[NamedPath]:
    """Those that a node of this role would use. Without `names`, in the site's own settings."""
    return [one for name in sorted(names or reading.own) for one in _of_setting(name, reading, role)]


def secret_paths(reading: Reading) -> list[NamedPath]:
    """Also where HTCondor keeps them by default."""
    return [one for one in named_paths(reading, Role.MANAGER, reading.settings) if one.use is Use.SECRET]


def look_at(host: Host, paths: Iterable[str]) -> Mapping[str, Found]:
    """Without those that aren't there."""
    wanted = list(dict.fromkeys(paths))
    told = host.ask("look_at", paths=wanted)
    return {path: Found(**row) for path, row in zip(wanted, told, strict=True) if row}
