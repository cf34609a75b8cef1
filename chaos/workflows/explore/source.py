"""Writes a case as an ordinary experiment file."""

import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from chaos.checks.own import name_of
from chaos.faults.base import Fault
from chaos.model.case import Role
from chaos.scenario.experiment import Case
from chaos.scenario.nodes import Selector
from chaos.scenario.promises import leaves_nothing_in, recovers_within
from chaos.scenario.trigger import Both, Pair, Then, Trigger
from chaos.workflows.explore.edits import defaults
from chaos.workloads.base import Workload

_NAMES = (
    "Case",
    "Experiment",
    "PoolChange",
    "Probe",
    "Promise",
    "faults",
    "nodes",
    "promises",
    "when",
    "workloads",
)


def _selector(node: Selector) -> str:
    for name, value in (("named", node.name), ("of_step", node.step), ("of_rank", node.rank)):
        if value is not None:
            return f"nodes.{name}({expression(value)})"
    if node.claimed:
        return "nodes.claimed()"
    if node.role == Role.EXECUTE:
        return "nodes.execute()" if node.busy is None else f"nodes.execute(busy={node.busy})"
    given = (f"{key}={value}" for key in ("workload", "standby") if (value := getattr(node, key)))
    return f"nodes.{'manager' if node.role == Role.MANAGER else 'access_point'}({', '.join(given)})"


def _pair(pair: Pair) -> str:
    def operand(side: Trigger) -> str:
        return (
            f"({_pair(side)})" if isinstance(side, Pair) and not isinstance(side, Then) else expression(side)
        )

    if isinstance(pair, Then):
        return f"{operand(pair.first)}.then({expression(pair.second)})"
    return f"{operand(pair.first)} {'&' if isinstance(pair, Both) else '|'} {operand(pair.second)}"


def _call(value: Any) -> str:
    homes: dict[type, str] = {Fault: "faults.", Workload: "workloads.", Trigger: "when."}
    homes |= dict.fromkeys((recovers_within, leaves_nothing_in), "promises.")
    home = next((prefix for kind, prefix in homes.items() if isinstance(value, kind)), "")
    usual, arguments = defaults(value), []
    for name in (
        item.name for item in sorted(fields(value), key=lambda item: item.kw_only is True) if item.init
    ):
        if name not in usual:
            arguments.append(expression(getattr(value, name)))
        elif getattr(value, name) != usual[name]:
            arguments.append(f"{name}={expression(getattr(value, name))}")
    return f"{home}{type(value).__name__}({', '.join(arguments)})"


def expression(value: Any) -> str:
    if isinstance(value, Selector):
        return _selector(value)
    if isinstance(value, Pair):
        return _pair(value)
    if is_dataclass(value):
        return _call(value)
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{expression(key)}: {expression(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(expression, value))}{',' * (len(value) == 1)})"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def experiment_file(case: Case, description: str) -> str:
    lines = []
    for key in ("workloads", "steps", "promises"):
        if items := getattr(case, key):
            lines += [f"{key}=[", *(f"    {expression(item)}," for item in items), "],"]
    if case.checks:
        lines.append(f"checks={expression([name_of(check) for check in case.checks])},")
    if case.probes:
        lines.append(f"probes={expression(case.probes)},")
    if case.pool != type(case.pool)():
        lines.append(f"pool={expression(case.pool)},")
    inner = textwrap.indent("\n".join(lines), " " * 12)
    body = (
        f'experiment = Experiment(\n    cases={{\n        "trigger": Case(\n{inner}\n        ),\n    }}\n)\n'
    )
    used = ", ".join(name for name in _NAMES if re.search(rf"\b{name}[.(]", body))
    words = textwrap.fill(description, 100).replace("\\", "\\\\").replace('"', '\\"')
    return f'"""{words}"""\n\nfrom chaos import {used}\n\n{body}'
