"""Writes a site folder from this machine, or from the machines of a pool file. It changes nothing on them."""

import contextlib
import getpass
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chaos.model.errors import InputError, PoolError
from chaos.model.topology import Role
from chaos.pool.live import Node, each
from chaos.pool.settings import OWNER
from chaos.providers import provider_of, this_machine
from chaos.providers.spec import PoolSpec
from chaos.site.capture.taking import Omission, Taken, take
from chaos.site.capture.writing import by_tree, require_empty, write_site
from chaos.site.fitting import ROLE_DAEMONS
from chaos.site.folder import HOST_NAME, NO_SUBMITTERS, Entry, SiteFolder
from chaos.site.names import host_of
from chaos.site.reading import Refused, items, read_configuration

_MOST_NAMES = 20
_ADS = {Role.SUBMIT: "-schedd", Role.EXECUTE: "-startd"}
_ROLE_WORDS = {Role.MANAGER: "central manager", Role.SUBMIT: "access point", Role.EXECUTE: "execute node"}


@dataclass(frozen=True)
class Captured:
    site: SiteFolder
    machines: Sequence[str]
    left_out: Sequence[Omission]


def _usable(names: Sequence[str]) -> tuple[str, ...]:
    lower = dict.fromkeys(name.lower() for name in names)
    return tuple(name for name in lower if HOST_NAME.fullmatch(name) and name != "localhost")


def _known_to_the_pool(node: Node, taken: Taken, role: Role) -> list[str]:
    if role is Role.MANAGER:
        return [host_of(address) for address in items(taken.reading["COLLECTOR_HOST"])]
    with contextlib.suppress(PoolError):  # a pool that is down can still be captured
        told = node.host.run(["condor_status", _ADS[role], "-af", "Machine"], timeout=20)
        return sorted(set(told.text.split()))[:_MOST_NAMES] if told.status == 0 else []
    return []


def _of_role(role: Role, taken: Sequence[tuple[Node, Taken]], left_out: list[Omission]) -> dict[str, Entry]:
    """The first machine's files, and those that only the others have."""
    files: dict[str, Entry] = {}
    for node, one in taken:
        for path, entry in one.files[role].items():
            if files.setdefault(path, entry) != entry:
                why = (
                    f"it differs from that of {taken[0][0].name}, which stands for every {_ROLE_WORDS[role]}"
                )
                left_out.append(Omission(f"{path} on {node.name}", why))
    return files


def _capture(folder: Path, nodes: Sequence[Node], user: str | None, left_out: list[Omission]) -> Captured:
    absent = [role for role in Role if not any(role in node.roles for node in nodes)]
    stand_in = next((node for node in nodes if Role.SUBMIT in node.roles), nodes[0])
    told = each(lambda node: take(node.host, (*node.roles, *(absent if node is stand_in else ()))), nodes)
    taken = dict(zip(nodes, told, strict=True))
    files, names = {}, {}
    for role in Role:
        having = [(node, one) for node, one in taken.items() if role in one.files]
        files[role] = _of_role(role, having, left_out)
        if role in absent:
            names[role] = _usable(_known_to_the_pool(stand_in, taken[stand_in], role))
            why = f"none was read, so that of {stand_in.name} stands for it"
            left_out.append(Omission(f"the configuration of the {_ROLE_WORDS[role]}", why))
        else:
            names[role] = _usable([one.reading["FULL_HOSTNAME"] for _, one in having])
    left_out = list(dict.fromkeys([*left_out, *(omission for one in told for omission in one.left_out)]))
    lacks = tuple(f"The capture left out {one}." for one in left_out if not one.is_secret)
    submit_as = None if user in (OWNER, *NO_SUBMITTERS) else user
    site = SiteFolder(folder, by_tree(files), names, submit_as=submit_as, not_tested=lacks)
    write_site(site)
    return Captured(site, [node.name for node in nodes], left_out)


def capture_pool(spec: PoolSpec, folder: Path) -> Captured:
    require_empty(folder)
    pool = provider_of(spec).standing()
    try:
        pool.bring_up()
        nodes = [node for node in pool.nodes if node.host.os == "linux"]
        left_out = [Omission(name, why.rstrip(".")) for name, why in pool.unreached.items()]
        left_out += [Omission(node.name, "it isn't Linux") for node in pool.nodes if node not in nodes]
        if not nodes:
            raise PoolError(f"No machine of {spec.name} could be read. {'; '.join(map(str, left_out))}.")
        return _capture(folder, nodes, pool.submitter.owner if pool.submitter else None, left_out)
    finally:
        pool.teardown()


def capture_this_machine(folder: Path) -> Captured:
    require_empty(folder)
    if not shutil.which("condor_config_val"):
        raise InputError(
            "This machine has no condor_config_val. Run capture on a machine of your pool, "
            "or name the machines with --pool FILE. See docs/how-to/test-existing-machines.md."
        )
    node = this_machine()
    try:
        daemons = read_configuration(node.host).daemons
        roles = tuple(role for role in Role if ROLE_DAEMONS[role][0] in daemons)
        return _capture(folder, [replace(node, roles=roles)], getpass.getuser(), [])
    except Refused as said:
        raise InputError(f"HTCondor can't read this machine's configuration: {said}") from None
    finally:
        node.host.close()
