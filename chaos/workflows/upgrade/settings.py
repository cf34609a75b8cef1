"""What two versions of HTCondor make of the configuration: changed defaults, and settings that are gone."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from chaos.logs.secrets import redact_setting
from chaos.model.errors import PoolError
from chaos.pool.release import NodeImage
from chaos.pool.settings import own_texts
from chaos.providers.spec import PoolSpec
from chaos.workflows.upgrade.relevance import relevance

# `NAME = value`, or `NAME @=tag` with the value on the lines up to `@tag`.
_SETTING = re.compile(
    r"^[ \t]*([\w.]+)[ \t]*(?:@=(\w+)[ \t]*\n((?s:.*?))^[ \t]*@\2\b.*|=((?:.*\\\n)*.*))(?:\n # at: (.*))?",
    re.MULTILINE,
)
_OF_THE_BUILD = re.compile(r"CONDOR_(VERSION|BUILD_PLATFORM)\w*|PYTHON\d?_\w+")


@dataclass(frozen=True)
class ChangedDefault:
    name: str
    old: str
    new: str
    yours: bool
    """The user's configuration sets it, so the default may not matter."""
    matters: str = ""
    """Why it matters to this site, if it does."""


@dataclass(frozen=True)
class RetiredSetting:
    name: str
    where: str


@dataclass(frozen=True)
class SettingChanges:
    defaults: Sequence[ChangedDefault] = ()
    """Those that matter most come first."""
    added: Mapping[str, str] | None = None
    """Settings that only the new version has a default for."""
    retired: Sequence[RetiredSetting] = ()
    unread: str = ""
    """Why none of this is known."""

    @property
    def that_matter(self) -> list[ChangedDefault]:
        return [default for default in self.defaults if default.matters]


def _own_lines(spec: PoolSpec) -> Iterator[tuple[RetiredSetting, str]]:
    for name, text in own_texts(spec):
        for found in _SETTING.finditer(text):
            where = f"{name}:{text.count(chr(10), 0, found.start()) + 1}"
            yield RetiredSetting(found[1], where), found[3] or found[4] or ""
    for key, text in spec.config:
        for found in _SETTING.finditer(text):
            yield RetiredSetting(found[1], f"pool {spec.name}, config.{key}"), found[3] or found[4] or ""


def own_settings(spec: PoolSpec) -> Iterator[RetiredSetting]:
    """Each name that the user's configuration sets, and where. The values may be secrets, and stay out."""
    return (setting for setting, _ in _own_lines(spec))


def own_words(spec: PoolSpec) -> set[str]:
    """The words of its values, a macro's with its `$(`. They are for looking up, and never for showing."""
    return {word.upper() for _, value in _own_lines(spec) for word in re.findall(r"(?:\$\()?\w+", value)}


def _bare(name: str) -> str:
    """`SCHEDD.MAX_JOBS` is `MAX_JOBS` for one daemon."""
    return name.rpartition(".")[2].upper()


def parse_defaults(dump: str) -> dict[str, str]:
    """From `condor_config_val -dump -verbose`. Unexpanded, so that the machine's own facts stay out."""
    defaults = {}
    for name, _, block, line, origin in _SETTING.findall(dump):
        if origin and origin != "<Detected>" and not _OF_THE_BUILD.fullmatch(name.upper()):
            defaults[name.upper()] = redact_setting(name, " ".join((block or line).split()))
    return defaults


def _examine(image: NodeImage, names: Sequence[str]) -> tuple[dict[str, str], set[str]]:
    """The image's defaults, and those of `names` that its HTCondor knows."""
    program = files("chaos.condor.remote").joinpath("known_names.py").read_text(encoding="utf-8")
    with image.idle() as shell:
        # HTCondor spends a minute looking for its own name otherwise.
        shell.run(["sh", "-c", 'echo "127.0.0.1 $(cat /etc/hostname)" >>/etc/hosts'], timeout=60)
        dump = shell.run(["condor_config_val", "-dump", "-verbose"], timeout=60)
        defaults = parse_defaults(dump.check(image.name, "condor_config_val").text)
        # LOG shows that the probes see something.
        search = shell.run(["python3", "-I", "-c", program, "LOG", *names], timeout=300)
        known = set(search.check(image.name, "the search of its programs").text.split())
    if "LOG" not in defaults or "LOG" not in known:
        raise PoolError(f"{image.name}: HTCondor's defaults or programs weren't found")
    return defaults, known


def setting_changes(
    old: NodeImage, new: NodeImage, own: Sequence[RetiredSetting], words: Collection[str] = ()
) -> SettingChanges:
    names = sorted({_bare(setting.name) for setting in own} - {""})
    try:
        (before, knew), (after, knows) = _examine(old, names), _examine(new, names)
    except PoolError as error:
        return SettingChanges(unread=str(error))
    changed = sorted(
        (*relevance(name, names, words), name)
        for name in before.keys() & after.keys()
        if before[name] != after[name]
    )
    return SettingChanges(
        [ChangedDefault(name, before[name], after[name], name in names, why) for _, why, name in changed],
        {name: after[name] for name in sorted(after.keys() - before.keys())},
        [setting for setting in dict.fromkeys(own) if _bare(setting.name) in knew - knows],
    )
