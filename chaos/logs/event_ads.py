"""Events in XML and JSON, put into the text form so that one reader serves all three."""

import html
import json
import re
from collections.abc import Mapping
from typing import Any

from chaos.logs import stamps
from chaos.logs.lines import text_of
from chaos.model.events import Code

_XML_TOKEN = re.compile(r'<c>|</c>|<a n="(\w+)">\s*(?:<([sire])>([^<]*)</\2>|<b v="([tf])"\s*/>)')
_TITLES: dict[int, str] = {
    Code.SUBMIT: "Job submitted from host: {SubmitHost}\n    {LogNotes}",
    Code.EXECUTE: "Job executing on host: {ExecuteHost}",
    Code.EVICTED: "Job was evicted.",
    Code.TERMINATED: "Job terminated.",
    Code.SHADOW_EXCEPTION: "Shadow exception!\n\t{Message}",
    Code.GENERIC: "{Info}",
    Code.ABORTED: "Job was aborted.\n\t{Reason}",
    Code.HELD: "Job was held.\n\t{HoldReason}",
    Code.NODE_EXECUTE: "Node {Node} executing on host: {ExecuteHost}",
    Code.REMOTE_ERROR: "Error from {Daemon} on {ExecuteHost}:\n\t{ErrorMsg}",
    Code.CLUSTER_REMOVE: "Cluster removed\n\tMaterialized {NextProcId} jobs from {NextRow} items.",
}
_TYPES = {Code.SUBMIT: "SubmitEvent", Code.TERMINATED: "JobTerminatedEvent", Code.ABORTED: "JobAbortedEvent"}


class _Blanks(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return ""


def from_xml(data: bytes) -> dict[str, Any]:
    """The scalars of the outermost ad, and the name of its DAG node."""
    ad: dict[str, Any] = {}
    depth = 0
    for token in _XML_TOKEN.finditer(text_of(data)):
        name, kind, value, truth = token.groups()
        if name is None:
            depth += 1 if token[0] == "<c>" else -1
        elif depth == 2 and name == "DAGNodeName" and value:
            ad["StructuredNotes"] = {name: html.unescape(re.sub(r"&#\d{9,}", "", value))}
        elif depth == 1 and truth:
            ad[name] = truth == "t"
        elif depth == 1:
            whole = kind == "i" and re.fullmatch(r"-?[0-9]{1,18}", value)
            ad[name] = int(value) if whole else html.unescape(re.sub(r"&#\d{9,}", "", value))
    return ad


def from_json(data: bytes) -> dict[str, Any]:
    """Empty unless `data` is one object that names no attribute twice, as two spliced events would."""

    def once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        ad = dict(pairs)
        return ad if len(ad) == len(pairs) else {}

    try:
        ad = json.loads(text_of(data).rstrip(", \n"), strict=False, object_pairs_hook=once)
    except (ValueError, RecursionError):
        return {}
    return ad if isinstance(ad, dict) else {}


def as_text(ad: Mapping[str, Any]) -> tuple[bytes, bytes, bytes] | None:
    """The event's text, number and job id, or None if `ad` isn't a whole event."""
    code, when = ad.get("EventTypeNumber"), ad.get("EventTime")
    # The writer leaves out the parts of an id that are negative.
    ids = [ad.get(name, -1) for name in ("Cluster", "Proc", "Subproc")]
    if type(code) is not int or not 0 <= code <= 999 or not isinstance(when, str):
        return None
    if not all(type(part) is int and abs(part) < 10**10 for part in ids):
        return None
    if (ids[0] < 0 and code not in (Code.GENERIC, Code.POST_SCRIPT_TERMINATED) and code < 100) or (
        not re.fullmatch(stamps.PATTERN, when.encode(errors="replace"))
    ):
        return None
    kind = ad.get("MyType")
    if kind and any((kind == name) != (code == number) for number, name in _TYPES.items()):
        return None
    words = _Blanks({name: " ".join(str(value).split()) for name, value in ad.items() if name.isidentifier()})
    if isinstance(notes := ad.get("StructuredNotes"), dict) and "DAGNodeName" in notes:
        words["LogNotes"] = f"DAG Node: {' '.join(str(notes['DAGNodeName']).split())}"
    text = _TITLES.get(code, "{MyType}").format_map(words).rstrip()
    if ad.get("TerminatedNormally") is True and "ReturnValue" in ad:
        text += f"\n\t(1) Normal termination (return value {words['ReturnValue']})"
    elif "TerminatedBySignal" in ad:
        text += f"\n\t(0) Abnormal termination (signal {words['TerminatedBySignal']})"
    job = "{:03}.{:03}.{:03}".format(*ids)
    return f"{code:03} ({job}) {when} {text}\n".encode(errors="replace"), b"%03d" % code, job.encode()
