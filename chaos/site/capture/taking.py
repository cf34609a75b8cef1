"""Reads one machine's configuration and the files that it names."""

import posixpath
import re
from dataclasses import dataclass, field

from chaos.hosts.base import BLOCK_BYTES, Host
from chaos.logs.secrets import secrets_of
from chaos.model.errors import PoolError
from chaos.model.text import MEBIBYTE
from chaos.model.topology import Role
from chaos.site.capture.scrubbing import SECRET_FILE, is_credential, scrub
from chaos.site.fitting import listed
from chaos.site.folder import OF_THE_NODE, ROOT_CONFIG, Entry
from chaos.site.paths import Found, NamedPath, Use, look_at, named_paths, secret_paths
from chaos.site.reading import Reading, read_configuration

_PACKAGE_OF = 'dpkg-query -S "$1" || dpkg-query -S "$2" || rpm -qf "$1"'
_OF_HTCONDOR = re.compile(r"(mini|python3-)?(ht)?condor(:|-\d)")
_HELPER = re.compile(r"""(?m)(?:^\s*(?:\.|source)\s+["']?|(?<![\w/.}])(?=/(?:usr/local|opt)/))(/[\w./+-]+)""")


@dataclass(frozen=True)
class Omission:
    what: str
    why: str
    is_secret: bool = False
    """The pool makes its own, so nothing is the less tested for it."""

    def __str__(self) -> str:
        return f"{self.what}: {self.why}"


@dataclass
class Taken:
    reading: Reading
    files: dict[Role, dict[str, Entry]] = field(default_factory=dict)
    left_out: list[Omission] = field(default_factory=list)


class _Taker:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.taken = Taken(read_configuration(host))
        reading = self.taken.reading
        self._known = secrets_of({name: one.value for name, one in reading.settings.items()})
        named = secret_paths(reading)
        self._secrets = look_at(host, (one.path for one in named))
        for one in (one for one in named if one.path in self._secrets):
            self._leave(one.path, f"{one.setting} says that it holds credentials", is_secret=True)
        inside = (f"{path}/{name}" for path, found in self._secrets.items() for name in found.names)
        found = [*self._secrets.values(), *look_at(host, inside).values()]
        self._credentials = {one.identity for one in found if one.kind == "file"}

    def _leave(self, what: str, why: str, *, is_secret: bool = False) -> None:
        if all(one.what != what for one in self.taken.left_out):
            self.taken.left_out.append(Omission(what, why, is_secret))

    def _read(self, path: str, found: Found) -> bytes | None:
        if found.size > BLOCK_BYTES:
            self._leave(path, f"it is larger than {BLOCK_BYTES // MEBIBYTE} MiB")
            return None
        try:
            return self._host.read(found.real)
        except PoolError as error:
            if "Permission denied" not in str(error):
                raise
            self._leave(path, "this account may not read it")
            return None

    def _scrubbed(self, path: str, data: bytes, mode: int) -> Entry:
        text = data.decode(errors="replace")
        clean, lines = scrub(text, self._known)
        if lines:
            where = f"line{'s' if lines[1:] else ''} {listed([str(line) for line in lines])}"
            self._leave(f"{path}, {where}", "a value that looks like a secret was replaced")
        return Entry(mode & 0o777, clean.encode() if lines else data)

    def _sources(self) -> list[str]:
        """A daemon may read more than a tool does."""
        reading = self.taken.reading
        sources = list(reading.sources)
        for daemon in reading.daemons:
            told = self._host.run(["condor_config_val", "-subsystem", daemon, "-config"])
            sources += re.findall(r"^\t(.+)$", told.text, re.MULTILINE)
        return list(dict.fromkeys(sources))

    def configuration(self) -> tuple[dict[str, Entry], list[NamedPath]]:
        """Its files, and the programs whose output is part of it."""
        sources, files = self._sources(), {}
        commands = [source.split()[0].rstrip("|") for source in sources if source.rstrip().endswith("|")]
        found = look_at(self._host, sources)
        root = sources[0]
        is_public = root in found and found[root].mode & 0o004
        for source, one in found.items():
            path = posixpath.normpath(source) if source.startswith("/") else one.real
            if one.kind != "file":
                continue
            if one.identity in self._credentials or (is_public and not one.mode & 0o004):
                self._leave(path, "its settings are kept from ordinary users, so an empty file stands for it")
                files[path] = Entry(0o644, b"")
            elif (data := self._read(path, one)) is not None:
                files[path] = self._scrubbed(path, data, one.mode | 0o044)
        if root in found and root != ROOT_CONFIG:
            path = posixpath.normpath(root) if root.startswith("/") else found[root].real
            pointer = f"CONFIG_ROOT = {posixpath.dirname(path)}\ninclude : {path}\n"
            files[ROOT_CONFIG] = Entry(0o644, pointer.encode())
        return files, [NamedPath("the configuration", path, Use.PROGRAM) for path in commands]

    def _objection(self, named: NamedPath, found: Found) -> str | None:
        """What rules a file out before it is opened."""
        inside = any(found.real.startswith(f"{one.real}/") for one in self._secrets.values())
        if found.identity in self._credentials or (inside and named.use is Use.OTHER):
            return "it is among HTCondor's credentials"
        if found.kind != "file":
            return found.problem or "it isn't a file"
        if OF_THE_NODE.fullmatch(named.path) or OF_THE_NODE.fullmatch(found.real):
            return "a node keeps its own"
        is_data = named.use is Use.OTHER and not found.mode & 0o111
        if is_data and (SECRET_FILE.fullmatch(named.path) or SECRET_FILE.fullmatch(found.real)):
            return "its name suggests a secret"
        return "it is kept from ordinary users" if named.use is Use.OTHER and not found.mode & 0o004 else None

    def named_file(self, named: NamedPath, found: Found | None) -> Entry | None:
        path, by = named.path, f"{named.setting} names it, but"
        objection = self._objection(named, found) if found else "it isn't there"
        if objection or not found:
            if found or named.use is not Use.OTHER:
                self._leave(path, f"{by} {objection}")
            return None
        package = self._host.run(["sh", "-c", _PACKAGE_OF, "sh", found.real, path])
        if package.status == 0 and _OF_HTCONDOR.match(package.text):
            return None  # each version brings its own
        if (data := self._read(path, found)) is None:
            return None
        is_program = data.startswith(b"\x7fELF")
        if is_program and package.status == 0:
            return None  # the image has its own, or else the run says that it lacks it
        if is_credential(data) and (is_program or named.use is Use.OTHER):
            self._leave(path, f"{by} it looks like a key, a token or a password")
            return None
        if is_program:
            return Entry(found.mode & 0o777, data)
        if b"\0" in data:
            self._leave(path, f"{by} it isn't text, and so can't be searched for secrets")
            return None
        return self._scrubbed(path, data, found.mode)

    def note_helpers(self, files: dict[str, Entry]) -> None:
        """A script's own files are where it keeps its passwords, so they are left to the administrator."""
        for path, entry in files.items():
            if entry.data and entry.data.startswith(b"#!"):
                helpers = set(_HELPER.findall(entry.data.decode(errors="replace"))) - files.keys()
                for helper, found in look_at(self._host, sorted(helpers)).items():
                    if found.kind == "file":
                        self._leave(helper, f"only the script {path} names it. Copy it if it holds no secret")


def take(host: Host, roles: tuple[Role, ...]) -> Taken:
    taker = _Taker(host)
    configuration, commands = taker.configuration()
    for role in roles:
        files = dict(configuration)
        paths = named_paths(taker.taken.reading, role)
        wanted = [*commands, *(one for one in paths if one.use in (Use.PROGRAM, Use.TABLE, Use.OTHER))]
        found = look_at(host, (one.path for one in wanted))
        for named in sorted(wanted, key=lambda one: one.use is Use.OTHER):
            if named.path not in files and (entry := taker.named_file(named, found.get(named.path))):
                files[named.path] = entry
        taker.note_helpers(files)
        taker.taken.files[role] = files
    return taker.taken
