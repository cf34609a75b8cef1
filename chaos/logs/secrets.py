"""Takes claim ids, session keys, tokens and passwords out of log text."""

import re

_MARK = b"[redacted]"
_SECRETS = (
    # A claim id is <address>#birthday#sequence#[session policy]key. Daemons log its public part with "#...".
    (b"#", re.compile(rb"(#\d{1,12}#\d{1,12}#)(?:\[[^\]\n]{0,2000}\] ?)?[0-9A-Za-z+/=]{8,}")),
    (b"]", re.compile(rb'(";\] ?)[0-9a-fA-F]{16,}')),
    (b"eyJ", re.compile(rb"(?<![\w-])()eyJ[\w-]{8,}(?:\.[\w-]*){0,2}")),
    (b"://", re.compile(rb"(://[^\s/:@]{1,200}:)[^\s/@]{1,500}(?=@)")),
    (b"earer ", re.compile(rb"([Bb]earer )[\w.~+/=-]{16,}")),
    (
        b"=",
        re.compile(
            rb"(?i)((?:password|passwd|secret|token|signature|credential|TransferKey|SessionKey|authz)"
            rb'(?:=| = (?="))"?)(?!\[redacted\])[^\s"&;]{4,}'
        ),
    ),
)


def redact(data: bytes) -> bytes:
    """`data` with each secret replaced. No line is added or removed."""
    for needle, pattern in _SECRETS:
        if needle in data:
            data = pattern.sub(rb"\1" + _MARK, data)
    return data


def redact_text(text: str) -> str:
    return redact(text.encode(errors="backslashreplace")).decode()
