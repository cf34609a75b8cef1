"""The function that a line of a stack dump names."""

import re

_SYMBOL = re.compile(rb"\(_Z(?P<nested>NK?)?(?P<names>\d\w{1,500})\+")
_WINDOWS_FRAME = re.compile(
    rb"(?:[0-9A-F]{8,16}  ){2}(?P<name>[^+(]{1,500}?)(?:\+[0-9A-F]+|(?P<source> \(.*:\d+\)))"
)
_LENGTH = re.compile(r"\d{1,3}")
_CRASH_HANDLER = ("dprintf_dump_stack", "unix_sig_coredump", "_EXCEPT_")


def function_of(frame: bytes) -> str | None:
    """Each part of a mangled name follows its length. None for the frames that every dump has."""
    if not (symbol := _SYMBOL.search(frame)):
        return None
    rest, parts = symbol["names"].decode(), list[str]()
    while (length := _LENGTH.match(rest)) and (symbol["nested"] or not parts):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:]
    return None if parts[0] in _CRASH_HANDLER else "::".join(parts)


def windows_function_of(frame: bytes) -> str | None:
    """Of a line in core.*.WIN32. None for Windows' own functions, which have no class and no source file."""
    found = _WINDOWS_FRAME.fullmatch(frame)
    ours = found and (found["source"] or b"::" in found["name"])
    return found["name"].decode(errors="replace") if found and ours else None
