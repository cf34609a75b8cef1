"""Reads the `case.json` of format 1 as format 2. The kinds of fault named here are those of that format."""

from collections.abc import Iterator, Mapping
from typing import Any

Data = dict[str, Any]

_RESTARTS_NOTHING = frozenset(
    """
    block_ports crash_child crash_job drain fill_disk freeze_daemon hold hold_profile leave_history_draft
    limit_bandwidth packet_loss partition pause_node remove suspend suspend_by_policy unwritable_log vacate
    """.split()  # noqa: SIM905
)
_OF_A_DAEMON = ("kill_daemon", "crash_daemon", "restart_daemon", "keep_down")
_OF_THE_NETWORK = ("partition", "packet_loss", "limit_bandwidth", "block_ports")
_OF_A_NODE = (
    "kill_node",
    "stop_node",
    "restart_node",
    "pause_node",
    "replace_node",
    "restart_service",
    "reboot",
)
_OUTAGES = (*_OF_A_DAEMON, *_OF_THE_NETWORK, *_OF_A_NODE, "freeze_daemon")
_NODE_WIDE = (*_OUTAGES, "drain")
"""They hit whatever runs on their node, listed as a victim or not."""


def case_of_format_1(case: Data) -> Data:
    nodes = case.get("nodes", [])
    schedd = next((node["name"] for node in nodes if "submit" in node["roles"]), "")
    roles = {node["name"]: node["roles"] for node in nodes}
    steps, started = case.get("plan", {}).get("steps", []), case.get("started", 0)

    def planned(fault: Data) -> Data:
        found: Data = steps[fault["step"] - 1] if 0 < fault["step"] <= len(steps) else {}
        return found

    return case | {
        "format": 2,
        "nodes": [node | {"time_map": [[started, started + node.get("utc_offset", 0)]]} for node in nodes],
        "topology": {"nodes": [{"name": name, "roles": its} for name, its in roles.items()]},
        "submissions": [one | {"schedd": schedd} for one in case.get("submissions", [])],
        "attempts": [one | {"schedd": schedd} for one in case.get("attempts", [])],
        "faults": [
            _fault(one, planned(one), manager=roles.get(one.get("node")) == ["manager"])
            for one in case.get("faults", [])
        ],
    }


def _fault(fault: Data, planned: Mapping[str, Any], *, manager: bool) -> Data:
    if fault.get("start") is None:
        return fault
    kind, excuses = fault["kind"], []
    for excuse in fault.get("excuses", []):
        if kind in _NODE_WIDE and excuse["effect"] in ("rerun", "overlap"):
            if manager:
                continue
            excuse = excuse | {"job": None}  # noqa: PLW2901
        ticket = excuse | {"times": None} if kind in ("fill_disk", *_OF_THE_NETWORK) else excuse
        if ticket not in excuses:
            excuses.append(ticket)
    more = [*_restarts(fault, planned), *_others(fault, planned, manager=manager)]
    bound = [
        one if _free(one, manager=manager) else one | {"node": one.get("node") or fault.get("node")}
        for one in (*excuses, *more)
    ]
    return fault | {"excuses": bound, "recovered": fault.get("end") if fault.get("undone") else None}


def _free(excuse: Data, *, manager: bool) -> bool:
    """Whether it is meant for any node. A fault that is aimed at a manager names jobs that run elsewhere."""
    return excuse["effect"] in ("signal", "message") or (manager and bool(excuse.get("job")))


def _disk(fault: Data, planned: Mapping[str, Any]) -> str | None:
    return planned.get("disk") if fault["kind"] == "fill_disk" else None


def _restarts(fault: Data, planned: Mapping[str, Any]) -> Iterator[Data]:
    kind, daemon, disk = fault["kind"], planned.get("daemon"), _disk(fault, planned)
    if disk == "LOG":
        yield {"effect": "restart", "times": None}
    elif disk == "SPOOL":
        yield from ({"effect": "restart", "daemon": name, "times": None} for name in ("schedd", "dagman"))
    elif kind in _OF_A_DAEMON and daemon not in (None, "master"):
        names = ("schedd", "dagman") if daemon == "schedd" else (daemon,)
        yield from ({"effect": "restart", "daemon": name} for name in names)
    elif kind not in _RESTARTS_NOTHING:
        yield {"effect": "restart"}


def _others(fault: Data, planned: Mapping[str, Any], *, manager: bool) -> Iterator[Data]:
    if fault["kind"] in _OUTAGES and not manager:
        yield {"effect": "disconnect", "times": None}
    if _disk(fault, planned) == "SPOOL":
        yield {"effect": "lost_record", "times": None}
