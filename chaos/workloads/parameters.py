"""`-p KEY=VALUE`: sets a field on every workload that has it. `dag.jobs=200` sets it on one kind."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from chaos.model.errors import InputError, nearest
from chaos.workloads.base import Workload
from chaos.workloads.gated import GatedWorkload

_ALIASES = {"count": "jobs"}
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _settable(workload: Workload) -> dict[str, Any]:
    if not isinstance(workload, GatedWorkload):
        return {}
    return {item.name: item.type for item in fields(workload) if item.type in (int, float, str, bool)}


@dataclass(frozen=True)
class Parameter:
    text: str
    kind: str
    key: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Parameter":
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not name:
            raise InputError(f"-p {text}: write it as KEY=VALUE, such as -p jobs=8.")
        kind, _, key = name.rpartition(".")
        return cls(text, kind, _ALIASES.get(key, key), value)

    def fits(self, workload: Workload) -> bool:
        return self.kind in ("", workload.kind) and self.key in _settable(workload)

    def _typed(self, shape: Any) -> Any:
        size = re.fullmatch(r"(\d{1,30}) ?([kmg]?)i?b?", self.value.lower())
        if size and self.key.endswith("_size"):
            return int(size[1]) * _UNITS[size[2]]
        try:
            return _TRUTH[self.value.lower()] if shape is bool else shape(self.value)
        except (KeyError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[shape]
            raise InputError(f"{self.key} should be {wanted}") from None

    def apply(self, workload: Workload) -> Workload:
        if not self.fits(workload):
            return workload
        try:
            return replace(workload, **{self.key: self._typed(_settable(workload)[self.key])})
        except InputError as error:
            raise InputError(f"-p {self.text}: {error}") from None


def require_use(parameters: Iterable[Parameter], workloads: Sequence[Workload]) -> None:
    for parameter in parameters:
        if not any(parameter.fits(workload) for workload in workloads):
            known = {f"{w.kind}.{key}" if parameter.kind else key for w in workloads for key in _settable(w)}
            name = parameter.text.partition("=")[0]
            raise InputError(f"-p {parameter.text}: no chosen workload has '{name}'. {nearest(name, known)}")
