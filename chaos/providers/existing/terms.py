"""What the user agrees to before a run on existing machines."""

from chaos.providers.spec import PoolSpec


def terms(spec: PoolSpec) -> list[str]:
    """What may be done to each existing machine."""
    allow, lines = spec.allow, []
    for host in spec.hosts:
        barred = ("submit" in host.roles and not allow.schedd) or (
            "manager" in host.roles and not allow.manager
        )
        faults = f"may get faults: {', '.join(allow.faults)}{' (on our jobs only)' if barred else ''}"
        deeds = {
            "is reverted to its snapshot": host.reverts,
            "is switched on and off": host.has_provider,
            "gets HTCondor installed": host.installs,
            "leaves its pool for ours, and is put back": spec.join,
            "is reconfigured, and put back": host.is_set_up and not spec.join,
            faults if host.name in allow.hosts and allow.faults else "gets no fault": True,
        }
        where = ", ".join(filter(None, [host.address, *host.roles]))
        lines.append(f"host {host.name} ({where}) {'; '.join(deed for deed, due in deeds.items() if due)}")
    if join := spec.join:
        ports = f"{join.manager_port} and {join.submit_port}"
        lines.append(f"Docker publishes ports {ports} on {join.publish_on or join.address}")
    return lines
