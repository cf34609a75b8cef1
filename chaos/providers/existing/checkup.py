"""Whether the hosts of a pool file can be used, found out without changing them."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from chaos.hosts.windows import WindowsHost
from chaos.model.errors import ChaosError, InputError, LeftBehind
from chaos.pool.live import each
from chaos.pool.power import PowerState
from chaos.pool.provider import Line
from chaos.providers.existing import locks, safety
from chaos.providers.existing.libvirt import OPEN_THE_NETWORK, LibvirtMachine
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.spec import HostSpec
from chaos.providers.existing.visits import visits
from chaos.providers.spec import PoolSpec


def require_unused(spec: PoolSpec) -> None:
    """As far as this machine knows. The locks on the hosts answer for other machines."""
    for visit in (visit for visit in visits() if visit.overlaps(spec)):
        if visit.live:
            raise InputError(f"Pool {spec.name} is in use by run {visit.tag}. Wait for it to end.")
        if visit.kept:
            raise InputError(f"Pool {spec.name} was kept. Run: htcondor-chaos down --pool {visit.tag}")
        raise LeftBehind(f"Pool {spec.name} was left dirty by run {visit.tag}. Run: htcondor-chaos heal")


def require_roles(spec: PoolSpec) -> None:
    roles = {role for host in spec.hosts for role in host.roles}
    if "execute" not in roles:
        raise InputError(
            f"Pool {spec.name} has no host with the role execute. Add one for the jobs to run on."
        )
    if "submit" not in roles and not spec.join:
        raise InputError(f"Pool {spec.name} has no host with the role submit. Add one, or add [join].")


def _examine(remote: Remote) -> Iterator[Line]:
    spec, host, name = remote.spec, remote.host, remote.name
    remote.require_files()
    if (state := remote.power_state()) not in (None, PowerState.RUNNING):
        yield True, f"{name}: is {state}; a run starts it"
        return
    remote.greet()
    if found := locks.holder(host):
        yield False, f"{name}: is taken by {found}"
    if isinstance(host, WindowsHost) and spec.installs and host.service_state() is None:
        yield True, f"{name}: answers over {spec.transport}; a run installs HTCondor"
        return
    node = remote.node
    node.facts = host.facts()
    yield True, f"{name}: HTCondor {node.facts.version} on {node.machine}, over {spec.transport}"
    for lacking in node.try_tools().values():
        yield True, f"{name}: some faults of the network will be skipped, since they need {lacking}"
    if not (node.daemons("master") or remote.machine or spec.is_set_up):
        yield False, f"{name}: its master isn't running. Start HTCondor there."
    if jobs := safety.others_jobs(host.processes(), "doctor"):
        yield True, f"{safety.occupied(name, jobs)}, so no fault would hit it now"
    if spec.submit_as:
        remote.access_point("doctor").queue()
        yield True, f"{name}: the schedd answers {spec.submit_as}"


def _way_in(remote: Remote) -> Iterator[Line]:
    """Only a warning, since Docker's own firewall rules may happen to come first."""
    for network in remote.machine.closed_networks() if isinstance(remote.machine, LibvirtMachine) else ():
        why = f"libvirt's network {network} may keep the access point from connecting to it"
        yield True, f"{remote.name}: {why}. If so, {OPEN_THE_NETWORK}"


def _lines(host: HostSpec, *, joins: bool) -> list[Line]:
    lines: list[Line] = []
    remote = None
    try:
        remote = Remote(host)
        for line in chain(_examine(remote), _way_in(remote) if joins else ()):
            lines.append(line)
    except ChaosError as error:
        lines.append((False, str(error)))
    finally:
        if remote:
            remote.disconnect()
    return lines


def check_hosts(spec: PoolSpec) -> Iterator[Line]:
    for requirement in (require_roles, require_unused):
        try:
            requirement(spec)
        except ChaosError as error:
            yield False, str(error)
    for lines in each(partial(_lines, joins=bool(spec.join)), spec.hosts):
        yield from lines
