"""Whether the hosts of a pool file can be used, found out without changing them."""

from collections.abc import Iterator

from chaos.hosts.windows import WindowsHost
from chaos.model.errors import ChaosError
from chaos.pool.live import each
from chaos.pool.power import PowerState
from chaos.providers.existing import locks, safety
from chaos.providers.existing.provider import require_roles, require_unused
from chaos.providers.existing.reach import Remote
from chaos.providers.existing.spec import HostSpec
from chaos.providers.spec import PoolSpec

Line = tuple[bool, str]
"""Whether it is well, and what was found."""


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
    if not (node.daemons("master") or remote.machine or spec.is_set_up):
        yield False, f"{name}: its master isn't running. Start HTCondor there."
    if jobs := safety.others_jobs(host.processes(), "doctor"):
        yield True, f"{safety.occupied(name, jobs)}, so no fault would hit it now"
    if spec.submit_as:
        remote.access_point("doctor").queue()
        yield True, f"{name}: the schedd answers {spec.submit_as}"


def _lines(host: HostSpec) -> list[Line]:
    lines: list[Line] = []
    remote = None
    try:
        remote = Remote(host)
        for line in _examine(remote):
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
    for lines in each(_lines, spec.hosts):
        yield from lines
