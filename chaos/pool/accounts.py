"""The accounts that a Linux starter may run a job as (jic_shadow.cpp)."""

import re
from collections.abc import Mapping

_SLOT_USER = re.compile(r"(STARTER\.)?(SLOT\d+(_\d+)?_USER|NOBODY_SLOT_USER)")
_NEVER_WATCHED = ("", "root", "condor")
"""The daemons' own files can't be told from a job's."""


def _setting(config: Mapping[str, str], name: str) -> str:
    return config.get(f"STARTER.{name}", config.get(name, "")).strip().lower()


def runs_as_owner(execute: Mapping[str, str], submit: Mapping[str, str]) -> bool:
    allowed = _setting(execute, "STARTER_ALLOW_RUNAS_OWNER") != "false"
    return allowed and _setting(execute, "UID_DOMAIN") in ("*", _setting(submit, "UID_DOMAIN"))


def possible_accounts(config: Mapping[str, str], owner: str) -> str:
    """A regular expression. `owner` is empty unless jobs run as their owner there."""
    named = {value.strip() for name, value in config.items() if _SLOT_USER.fullmatch(name)}
    names = sorted({"nobody", owner, *named}.difference(_NEVER_WATCHED))
    dedicated = config.get("DEDICATED_EXECUTE_ACCOUNT_REGEXP")
    return "|".join([*([dedicated] if dedicated else []), *map(re.escape, names)])
