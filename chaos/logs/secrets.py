"""Takes claim ids, keys, tokens, passwords, and jobs' arguments and environments out of text."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

HIDDEN = "(hidden)"
_MARK = b"[redacted]"
_WORDS = (
    "passw(?:or)?d|passphrase|secret|token|credentials?|private_inherit|[_-](?:key|pass|pwd|auth|pat)"
    "|(?:api|access|private|secret|license|transfer|session)key"
)
SECRET_NAME = re.compile(rf"({_WORDS})(_?\d+)?$", re.IGNORECASE)
_NAME = rb"(?:%b|signature|authz)(?:_?\d{1,3})?" % _WORDS.encode()
_NAMES = (
    b"pass",
    b"secret",
    b"token",
    b"credential",
    b"key",
    b"pwd",
    b"auth",
    b"pat",
    b"signature",
    b"inherit",
)
_FRESH = rb"(?!\[redacted\]|\(hidden\))"
_QUOTED = rb"""(?<=")%b(?:[^"\\\n]|\\.){4,}(?=\\?")|(?<=')%b[^'\n]{4,}(?=')""" % (_FRESH, _FRESH)
_VALUE = rb"""(?:%b|%b(?!\\?["'])[^\s"&;]{4,})""" % (_QUOTED, _FRESH)
_REST = rb"%b[^\r\n]+" % _FRESH
_JOB_TEXT = rb"(?:Arg(?:ument)?s|Env(?:ironment)?)"

# Each is tried on the lines that hold one of its strings, in lower case. Its first group stays.
_RULES = (
    # A claim id is <address>#birthday#sequence#[session policy]key. Daemons log its public part with "#...".
    ((b"#",), rb"(#\d{1,12}#\d{1,12}#)(?:\[[^\]\n]{0,2000}\] ?)?[0-9A-Za-z+/=]{8,}"),
    ((b'";]',), rb'(";\] ?)[0-9a-fA-F]{16,}'),
    ((b"eyj",), rb"(?<![\w-])()eyJ[\w-]{8,}(?:\.[\w-]*){0,2}"),
    ((b"://",), rb"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)"),
    ((b"bearer ",), rb"([Bb]earer )[\w.~+/=-]{16,}"),
    ((b"authorization:",), rb"(?i)(authorization: ?(?:basic|bearer|token) )[\w.~+/=-]{4,}"),
    ((b"akia", b"ghp_", b"glpat-", b"xox"), rb"\b()(?:AKIA[0-9A-Z]{16}|(?:ghp_|glpat-|xox[abp]-)[\w-]{16,})"),
    # Whatever a job is given may be a secret, with or without a telling name.
    ((b" exec ",),
     rb"((?:About to|Using wrapper \S+ to) exec (?:\w+ script: )?(?!\w+ script: )\S+ )(?=\S)" + _REST),
    ((b" with arguments ",),
     rb"( with arguments )%b(?:[^\r\n]+?(?=: \(errno)|[^\r\n]+?(?=(?:\",?|</s></a>)?\r?$))" % _FRESH),
    ((b"args", b"arguments", b"env"),
     rb'(\b(?:Orig)?%b(?: = |": ?)")%b(?:[^"\\\n]|\\.)+' % (_JOB_TEXT, _FRESH)),
    ((b"args", b"arguments", b"env"), rb'(<a n="%b"><s>)%b[^<\n]+' % (_JOB_TEXT, _FRESH)),
    ((b"env = ",), rb'(\bEnv = )(?!")' + _REST),
    ((b"arguments", b"environment"), rb"^([ \t]*(?:arguments|environment)[ \t]*=[ \t]*+)" + _REST),
    ((b"with singularity: ",), rb"(executing with singularity: \S+ )" + _REST),
    ((b"condor_submit ",), rb"([Ss]ubmitting: \S*condor_submit )" + _REST),
    (_NAMES, rb"""(?i)(%b(?:=| = |\\?["']: ?(?=\\?["']))(?:\\?["'])?)%b""" % (_NAME, _VALUE)),
    (_NAMES, rb"""(?i)(^[ \t]*[\w.-]{0,64}?%b(?::[ \t]+|[ \t]*=[ \t]*)["']?)%b""" % (_NAME, _VALUE)),
    (_NAMES, rb"""(?i)((?<![\w-])(?=-)[\w-]{0,40}?%b[ \t]+(?!-)["']?)%b""" % (_NAME, _VALUE)),
)  # fmt: skip
_SECRETS = [(needles, re.compile(pattern, re.MULTILINE)) for needles, pattern in _RULES]
_NEEDLES = {needle for needles, _ in _RULES for needle in needles}
_KEY_BEGINS, _KEY_ENDS = re.compile(rb"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----"), b"-----END "
_KEY = re.compile(rb"(%b)((?:[\w\s+/=:,\\]|-(?!-))*)" % _KEY_BEGINS.pattern)
CONTEXT = 16 << 10
"""A secret is known by at most so many bytes that come before it."""
_LONGEST_LINE = 4 << 20
_TELLING = re.compile(r"(?![/\\]|\w:[/\\])(?=.*[A-Za-z])(?=.*[^A-Za-z])\S{8,}")
"""A value that is worth hiding wherever it turns up: no path, number or plain word."""


def _lines_with(lower: bytes, needles: Iterable[bytes]) -> Iterator[tuple[int, int]]:
    for needle in needles:
        end = 0
        while (at := lower.find(needle, end)) >= 0:
            end = lower.find(b"\n", at) + 1 or len(lower)
            yield lower.rfind(b"\n", 0, at) + 1, end


def redact(data: bytes, known: Collection[str] = ()) -> bytes:
    """`data` with each secret replaced, and each `known` value. No line is added or removed."""
    for value in sorted(known, key=len, reverse=True):
        data = data.replace(value.encode(errors="backslashreplace"), _MARK)
    if b"PRIVATE KEY-----" in data:
        data = _KEY.sub(lambda key: key[1] + re.sub(rb"[^\r\n]+", b"*", key[2].replace(b"*", b"")), data)
    parts: list[bytes] = []
    lower, done = data.lower(), 0
    for start, end in sorted(set(_lines_with(lower, _NEEDLES))):
        line, lowered = data[start:end], lower[start:end]
        for needles, pattern in _SECRETS:
            if any(needle in lowered for needle in needles):
                line = pattern.sub(rb"\1" + _MARK, line)
        parts += (data[done:start], line)
        done = end
    return b"".join((*parts, data[done:]))


def redact_text(text: str, known: Collection[str] = ()) -> str:
    return redact(text.encode(errors="backslashreplace"), known).decode(errors="replace")


def redact_stream(blocks: Iterable[bytes], known: Collection[str] = ()) -> Iterator[bytes]:
    """In little memory. A secret may lie across two blocks, so they are cut anew between lines."""
    held = b""
    for block in blocks:
        held += block
        cut = held.rfind(b"\n") + 1
        if len(held) - cut > _LONGEST_LINE:
            cut = max(held.rfind(b" ", -2 * CONTEXT, -CONTEXT), len(held) - 2 * CONTEXT)
        for key in _KEY_BEGINS.finditer(held, max(0, cut - CONTEXT), cut):
            if held.find(_KEY_ENDS, key.end(), cut) < 0:
                cut = held.rfind(b"\n", max(0, key.start() - CONTEXT), key.start()) + 1 or key.start()
                break
        yield redact(held[:cut], known)
        held = held[cut:]
    yield redact(held, known)


@lru_cache(4096)  # a pool's nodes have about 1,300 settings each, and most are alike
def redact_setting(name: str, value: str) -> str:
    secret = SECRET_NAME.search(name) and value.lower() not in ("", "true", "false")
    return HIDDEN if secret else redact_text(value)


def secrets_of(config: Mapping[str, str]) -> frozenset[str]:
    """The values of the secret settings, which a macro may have copied to anywhere."""
    values = (value.strip("\"'") for name, value in config.items() if SECRET_NAME.search(name))
    return frozenset(filter(_TELLING.fullmatch, values))


def redact_data(data: Any, known: Collection[str] = (), name: str = "") -> Any:
    """JSON data, in which a key may say that its value is a secret."""
    if isinstance(data, Mapping):
        return {key: redact_data(value, known, str(key)) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [redact_data(item, known, name) for item in data]
    return redact_text(redact_setting(name, data), known) if isinstance(data, str) else data
