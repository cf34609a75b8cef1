"""A site folder: a tree of files for each role, and `site.toml`. See docs/how-to/test-your-site.md."""

import codecs
import os
import re
import stat
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chaos.model.errors import InputError, nearest
from chaos.model.text import MEBIBYTE, decode, read_text
from chaos.model.topology import Role

SITE_FILE = "site.toml"
SITE_FORMAT = 1
TREES = ("all", *Role)
ROOT_CONFIG = "/etc/condor/condor_config"
CONFIG_FOLDER = "/etc/condor/config.d"
MOST_BYTES = 64 * MEBIBYTE
_MOST_ENTRIES = 10_000
OF_THE_NODE = re.compile(
    r"/etc/(passwd|group|g?shadow|hosts|hostname|resolv\.conf|nsswitch\.conf|ld\.so\.preload)"
    r"|/(proc|sys|dev)(/.*)?"
)
"""A node can't do without its own, and a site's could lead out of the pool."""
HOST_NAME = re.compile(r"(?=.*[a-z])(?=.{1,253}$)[a-z0-9][\w-]{0,62}(\.[a-z0-9][\w-]{0,62})*", re.ASCII)
NO_SUBMITTERS = ("root", "condor", "nobody")
_ACCOUNT = re.compile(r"[a-z_][\w.-]{0,31}", re.ASCII)
_COMMAND = re.compile(r"\+?[A-Za-z_][\w.]*", re.ASCII)
_OUR_COMMANDS = re.compile(
    r"executable|arguments|universe|input|output|error|log|queue|initialdir|machine_count"
    r"|should_transfer_files|transfer_(executable|input_files|output_files)|my\.chaos\w*",
    re.IGNORECASE,
)
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(frozen=True)
class Entry:
    """A file, a symbolic link, or else a folder."""

    mode: int
    data: bytes | None = field(default=None, repr=False)
    link: str | None = None


Tree = Mapping[str, Entry]
"""By the path on the node."""


@dataclass(frozen=True)
class SiteFolder:
    path: Path
    trees: Mapping[str, Tree] = field(default_factory=dict)
    names: Mapping[Role, tuple[str, ...]] = field(default_factory=dict)
    submit: Mapping[str, str] = field(default_factory=dict)
    submit_as: str | None = None
    not_tested: tuple[str, ...] = ()
    """What its author knows the folder to lack."""

    def tree(self, role: Role) -> Tree:
        return {**self.trees.get("all", {}), **self.trees.get(role, {})}

    def source(self, role: Role, path: str) -> str:
        """Where a file of a node is in the folder, if it came from there."""
        tree = next((name for name in (role, "all") if path in self.trees.get(name, {})), None)
        return f"{self.path / tree}{path}" if tree else path


def _as_on_linux(data: bytes) -> bytes:
    """Neither HTCondor nor the kernel reads past a byte order mark, and `#!/bin/sh\\r` is no program."""
    if data.startswith(_MARKS):
        return decode(data).encode()
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def _entries(top: Path, folder: Path, name: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Entry]]:
    for path in sorted(folder.iterdir()):
        inner = f"{name}/{path.name}"
        if OF_THE_NODE.fullmatch(inner):
            raise InputError(
                f"{path}: a node keeps its own {inner}. Remove it; host names go in {SITE_FILE}."
            )
        # A relative link that leaves its tree shares a file between roles, so it is read here.
        if path.is_symlink():
            target = os.readlink(path)
            if os.path.isabs(target) or Path(os.path.normpath(folder / target)).is_relative_to(top):
                yield inner, Entry(0o777, link=target)
                continue
        found = path.stat()
        if stat.S_ISDIR(found.st_mode):
            if path.resolve() in above:
                raise InputError(f"{path}: links to a folder that holds it. Remove the link.")
            yield inner, Entry(stat.S_IMODE(found.st_mode))
            yield from _entries(top, path, inner, (*above, path.resolve()))
        elif not stat.S_ISREG(found.st_mode):
            raise InputError(f"{path}: is neither a file, a folder nor a link. Remove it.")
        elif found.st_size > MOST_BYTES:
            raise InputError(f"{path}: larger than {MOST_BYTES // MEBIBYTE} MiB. Put it in an image instead.")
        else:
            yield inner, Entry(stat.S_IMODE(found.st_mode), _as_on_linux(path.read_bytes()))


def _tree(top: Path) -> Tree:
    tree, size = {}, 0
    for name, entry in _entries(top, top, "", (top.resolve(),)):
        tree[name], size = entry, size + len(entry.data or b"")
        if size > MOST_BYTES or len(tree) > _MOST_ENTRIES:
            raise InputError(
                f"{top}: more than {MOST_BYTES // MEBIBYTE} MiB or {_MOST_ENTRIES} files. "
                "Keep to the configuration and the files that it names."
            )
    if stray := next((name for name in tree if re.fullmatch(r"/(config\.d|[^/]*\.conf(ig)?)", name)), None):
        raise InputError(
            f"{top}{stray}: would be laid at {stray}, where HTCondor doesn't look. "
            f"Configuration goes in {top}{CONFIG_FOLDER}."
        )
    return tree


def _table(data: Mapping[str, Any], key: str, file: Path) -> Mapping[str, Any]:
    table = data.get(key, {})
    if not isinstance(table, dict):
        raise InputError(f"{file}: {key}: should be a table. Start it with [{key}].")
    return table


def _names(table: Mapping[str, Any], file: Path) -> dict[Role, tuple[str, ...]]:
    names = {}
    for role, listed in table.items():
        if role not in list(Role):
            raise InputError(f"{file}: unknown key 'names.{role}'. {nearest(role, map(str, Role))}")
        hosts = [str(name).lower().rstrip(".") for name in (listed if isinstance(listed, list) else [listed])]
        for name in hosts:
            if not HOST_NAME.fullmatch(name) or name in ("true", "false", "localhost"):
                raise InputError(
                    f"{file}: names.{role}: {name!r} isn't a host's name. "
                    'List whole names without ports or wildcards, as in ["wn001.example.org"].'
                )
        names[Role(role)] = tuple(dict.fromkeys(hosts))
    return names


def _commands(table: Mapping[str, Any], file: Path) -> dict[str, str]:
    # TOML reads an unquoted My.Project as a table.
    flat = {
        f"{key}.{inner}" if inner else key: item
        for key, value in table.items()
        for inner, item in (value.items() if isinstance(value, dict) else [("", value)])
    }
    commands = {}
    for key, value in flat.items():
        name = re.sub(r"(?i)^(\+|my\.)", "My.", key)
        if not _COMMAND.fullmatch(key):
            raise InputError(f'{file}: submit: {key!r} isn\'t a submit command, such as "+ProjectName".')
        if _OUR_COMMANDS.fullmatch(name):
            raise InputError(f"{file}: submit.{key}: the harness's jobs need their own. Leave it out.")
        if not isinstance(value, str | int | float) or re.search(r"[\r\n\0]|\\\s*$", str(value)):
            raise InputError(f"{file}: submit.{key}: should be one line of text, as in a submit file.")
        commands[name if "." in name else name.lower()] = (
            str(value).lower() if isinstance(value, bool) else str(value)
        )
    return commands


def _described(file: Path) -> dict[str, Any]:
    try:
        data = tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}. Correct that line.") from None
    if data.get("format", SITE_FORMAT) != SITE_FORMAT:
        raise InputError(f"{file}: format: this release reads {SITE_FORMAT}. Upgrade htcondor-chaos.")
    keys = ("format", "names", "submit", "submit_as", "not_tested")
    for key in (key for key in data if key not in keys):
        raise InputError(f"{file}: unknown key '{key}'. {nearest(key, keys)}")
    account, lacks = data.get("submit_as"), data.get("not_tested", [])
    if account is not None and not (isinstance(account, str) and _ACCOUNT.fullmatch(account)):
        raise InputError(f'{file}: submit_as: should be the name of an account, such as "alice".')
    if account in NO_SUBMITTERS:
        raise InputError(f"{file}: submit_as: {account} can't submit jobs. Name an ordinary user.")
    if not isinstance(lacks, list) or not all(isinstance(sentence, str) for sentence in lacks):
        raise InputError(f"{file}: not_tested: should be a list of sentences in quotes.")
    return {
        "names": _names(_table(data, "names", file), file),
        "submit": _commands(_table(data, "submit", file), file),
        "submit_as": account,
        "not_tested": tuple(lacks),
    }


def load_site(path: Path) -> SiteFolder:
    if not path.is_dir():
        raise InputError(f"There is no site folder {path}. Check the path, or make one with: capture DIR")
    try:
        folders = [one.name for one in sorted(path.iterdir()) if one.is_dir() and one.name[0] != "."]
        if not {*TREES} & {*folders} and not (path / SITE_FILE).exists():
            raise InputError(
                f"{path}: has no {SITE_FILE} and none of {', '.join(f'{tree}/' for tree in TREES)}. "
                f"Configuration for every node goes in {path}/all{CONFIG_FOLDER}."
            )
        # Jobs and notes may lie beside the trees, but a misnamed tree would be left out unseen.
        for name in (name for name in folders if name not in TREES):
            if name in ("etc", "config.d") or any((path / name / top).is_dir() for top in ("etc", "usr")):
                raise InputError(f"{path / name}: isn't the tree of a role. {nearest(name, map(str, TREES))}")
        trees = {name: _tree(path / name) for name in folders if name in TREES}
    except OSError as error:
        raise InputError(f"{error.filename}: can't be read: {error.strerror}. Check the path.") from None
    return SiteFolder(path, trees, **(_described(path / SITE_FILE) if (path / SITE_FILE).exists() else {}))
