"""Gives the checks each log with the times that its node would have written if no fault had set its clock."""

from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from chaos.logs.clock_steps import unstepped
from chaos.logs.time_format import restamped
from chaos.model.case import NodeRecord, Role
from chaos.model.evidence import Evidence


class TrueTimes:
    """The evidence stays as it was written. The copies have the same lines, and last as long as this does."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @cached_property
    def _copies(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="htcondor-chaos-")

    def _writer(self, name: str) -> NodeRecord | None:
        kind, owner, *_ = *name.split("/"), ""
        case = self._evidence.case
        if kind != "nodes":
            schedds = (one.schedd for one in case.submissions if name.startswith(f"{one.folder}/"))
            first = (node.name for node in self._evidence.nodes(Role.SUBMIT))
            owner = next(schedds, "") or next(first, "")
        return next((node for node in case.nodes if node.name == owner), None)

    def path(self, name: str, time_format: str | None = None) -> Path:
        path = self._evidence.folder / name
        stepped = any(node.clock_steps for node in self._evidence.case.nodes)
        if not (stepped and (node := self._writer(name)) and node.clock_steps and path.is_file()):
            return path
        copy = Path(self._copies.name, name)
        if not copy.exists():
            data = path.read_bytes()
            lines = (b"".join(restamped([data], time_format)) if time_format else data).split(b"\n")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(b"\n".join(unstepped(lines, name, node.clock_steps, node.utc_offset)))
        return copy
