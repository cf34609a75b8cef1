"""The registry of providers. Nothing else under here may be imported from outside, except `spec`."""

from chaos.hosts.linux import LinuxHost
from chaos.model.errors import InputError
from chaos.pool import pace
from chaos.pool.live import Node
from chaos.pool.provider import Progress
from chaos.pool.provider import Provider as Provider
from chaos.providers.spec import PoolSpec


def providers() -> list[type[Provider]]:
    """One that builds on another comes before it, and answers for the pools that both know."""
    from chaos.providers.docker.provider import DockerProvider
    from chaos.providers.existing.provider import ExistingProvider
    from chaos.providers.kubernetes.provider import KubernetesProvider

    return [ExistingProvider, KubernetesProvider, DockerProvider]


def provider_of(spec: PoolSpec, progress: Progress = lambda line: None) -> Provider:
    """Touches nothing yet."""
    if spec.hosts:
        from chaos.providers.existing.provider import ExistingProvider

        return ExistingProvider(spec, progress)
    if spec.kubernetes:
        from chaos.providers.kubernetes.provider import KubernetesProvider

        return KubernetesProvider(spec, progress)
    from chaos.providers.docker.provider import DockerProvider

    return DockerProvider(spec, progress)


def provider_for(spec: PoolSpec, progress: Progress) -> Provider:
    """Ready for its first case. Bad input raises before any pool starts."""
    provider = provider_of(spec, progress)
    if isinstance(spec.clock, pace.Jump) and (why := provider.why_no_jumps()):
        if spec.clock.required:
            raise InputError(f"clock: the clock can't jump here: {why}. Give a rate, such as --clock 10.")
        progress(f"The clock can't jump here: {why}. It runs at {int(spec.clock)}x.")
    provider.prepare()
    return provider


def this_machine() -> Node:
    """As the harness's own account, and with no role yet."""
    from chaos.transports.local import LocalSettings, LocalTransport

    name = "this machine"
    return Node(name, (), LinuxHost(LocalTransport(name, LocalSettings(sudo=False))), "")
