"""Readies a node of our own on which a site's files lie: its folders, accounts, credentials and last word."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from chaos.hosts.base import Host
from chaos.model.errors import PoolError
from chaos.model.topology import Role
from chaos.site.paths import Use, look_at, named_paths
from chaos.site.reading import Reading, items

_FIRST_UID = 30000
_KEY_FILES = ("SEC_PASSWORD_FILE", "SEC_TOKEN_POOL_SIGNING_KEY_FILE")


def _must(host: Host, *argv: str) -> str:
    return host.run(argv).check(host.name, argv[0]).text


def make_folders(host: Host, reading: Reading, role: Role) -> None:
    """What the site's installation would have made for HTCondor to write in."""
    named = named_paths(reading, role, {*reading.own, "LOG", "SPOOL", "EXECUTE", "LOCK", "RUN"})
    folders = [one.path for one in named if one.use is Use.FOLDER]
    folders += [posixpath.dirname(one.path) for one in named if one.use is Use.WRITTEN]
    found = look_at(host, folders)
    # One that all may write in, or that holds the system's own files, stays as it is.
    ours = [
        path
        for path in dict.fromkeys(folders)
        if path not in found
        or not (found[path].mode & 0o002 or re.fullmatch(r"/(var/\w+|etc|usr|var)?", path))
    ]
    _must(host, "install", "-d", "-m", "755", "-o", "condor", "-g", "condor", *ours)


def make_accounts(host: Host, reading: Reading) -> None:
    """Those that the site runs jobs as."""
    wanted = dict.fromkeys(reading[name] for name in reading.matching(r"(SLOT[\d_]+|NOBODY_SLOT)_USER"))
    passwd, group = (host.read(f"/etc/{name}") or b"" for name in ("passwd", "group"))
    known = {line.partition(b":")[0].decode() for line in passwd.splitlines()}
    names = [name for name in wanted if name not in known and re.fullmatch(r"[\w.-]+", name)]
    if new := list(enumerate(names, _FIRST_UID)):
        host.write("/etc/passwd", passwd + "".join(f"{a}:x:{n}:{n}::/:/bin/sh\n" for n, a in new).encode())
        host.write("/etc/group", group + "".join(f"{a}:x:{n}:\n" for n, a in new).encode())


def _sources(host: Host) -> list[str]:
    listed = re.findall(r"^\t(.+)$", _must(host, "condor_config_val", "-config"), re.MULTILINE)
    found = look_at(host, listed)
    return [found[path].real for path in listed if path in found and found[path].kind == "file"]


def have_last_word(host: Host, reading: Reading, folder: str, text: str) -> None:
    """Has HTCondor read `text` after all of the site's files, wherever those are.

    If a file changes LOCAL_CONFIG_DIR, the new folder is read at the very end. That works once, so where the
    site has used it up, `text` goes last in the site's own folder.
    """
    before = _sources(host)
    last, ours = before[-1], f"{folder}/harness"
    original, mode = host.read(last) or b"", look_at(host, [last])[last].mode
    host.write(ours, text.encode())
    host.write(last, original + f"\n\nLOCAL_CONFIG_DIR = {folder}\n".encode(), mode=mode)
    if _sources(host) == [*before, ours]:
        return
    host.write(last, original, mode=mode)
    for theirs in items(reading["LOCAL_CONFIG_DIR"])[-1:]:
        host.write(f"{theirs}/zzzzz", text.encode())
    if not _sources(host)[-1].endswith("/zzzzz"):
        raise PoolError(f"{host.name}: the harness's settings can't be put after {last}. Rename that file.")


def put_key(host: Host, reading: Reading, key: bytes) -> None:
    """The pool's own key, where the site keeps its key. Tokens that came with the site are for that one."""
    for path in filter(None, {reading[name] for name in _KEY_FILES}):
        host.write(path, key, mode=0o600)
    folder = token_folder(reading)
    for found in look_at(host, [folder]).values():
        for name in found.names:
            host.perform(host.remove(f"{folder}/{name}"))


def token_folder(reading: Reading) -> str:
    return reading["SEC_TOKEN_SYSTEM_DIRECTORY"] or "/etc/condor/tokens.d"


def put_token(host: Host, path: str, identity: str, issuers: Iterable[str], owner: str | None = None) -> None:
    tokens: Mapping[str, bytes] = {issuer: _mint(host, identity, issuer) for issuer in dict.fromkeys(issuers)}
    host.write(path, b"".join(tokens.values()), mode=0o600, owner=owner)


def _mint(host: Host, identity: str, issuer: str) -> bytes:
    options = ["-identity", identity, "-key", "POOL"]
    minted = host.run(["env", f"_CONDOR_TRUST_DOMAIN={issuer}", "condor_token_create", *options])
    if minted.status != 0:  # its output stays out of the message
        raise PoolError(f"{host.name}: condor_token_create exited with status {minted.status}")
    return minted.stdout
