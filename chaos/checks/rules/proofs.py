"""Log lines as proofs, and repeats folded into one finding."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from chaos.logs.lines import text_of
from chaos.logs.secrets import redact
from chaos.model.findings import Finding, Proof

MOST_PROOFS = 5
_WIDTH = 400


def shown_name(name: str) -> str:
    return "".join(char if char.isprintable() else " " for char in name)


def shown(data: bytes) -> str:
    """One line, without secrets, and without characters that would steer a terminal."""
    text = shown_name(text_of(redact(data.partition(b"\n")[0][:4000])).strip())
    return text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "..."


def proof(file: str, line: int, data: bytes) -> Proof:
    return Proof(file, line, shown(data))


def folded(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The first finding of each kind, with the count and first proofs of all."""
    kinds: dict[object, tuple[Finding, list[Proof], list[int]]] = {}
    for finding in findings:
        kind = finding.signature, finding.severity, finding.node, finding.daemon
        _, proofs, count = kinds.setdefault(kind, (finding, [], [0]))
        count[0] += finding.count
        if len(proofs) < MOST_PROOFS:
            proofs += [found for found in finding.proofs if found not in proofs]
    for first, proofs, (total,) in kinds.values():
        more = f" The same goes for {total - first.count} more." if total > first.count else ""
        yield replace(first, summary=first.summary + more, count=total, proofs=tuple(proofs))
