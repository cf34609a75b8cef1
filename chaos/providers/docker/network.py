"""A pool's private network."""

import random
from collections.abc import Mapping
from ipaddress import IPv4Network

from docker.errors import APIError
from docker.types import IPAMConfig, IPAMPool
from tenacity import retry, retry_if_exception, stop_after_attempt

from chaos.providers.docker.machine import is_podman
from chaos.transports.docker import engine

ADDRESSES = IPv4Network("10.213.0.0/16")
_SUBNETS = list(ADDRESSES.subnets(new_prefix=24))
# Even an internal network reaches this machine, at the bridge's own address.
_NO_BRIDGE_ADDRESS = {"com.docker.network.bridge.inhibit_ipv4": "true"}


def _is_taken(error: BaseException) -> bool:
    """In Docker's words, or in Podman's."""
    return isinstance(error, APIError) and any(words in str(error) for words in ("overlap", "already used"))


def _create_without_gateway(name: str, subnet: IPv4Network, labels: Mapping[str, str]) -> None:
    """Podman ignores Docker's option. Its own API gives no address to an internal bridge without DNS."""
    client = engine()
    network = {"name": name, "internal": True, "dns_enabled": False, "labels": dict(labels)}
    answer = client.post(
        f"{client.base_url}/v4.0.0/libpod/networks/create",
        json=network | {"subnets": [{"subnet": str(subnet)}]},
        timeout=client.timeout,
    )
    if not answer.ok:
        raise APIError(answer.reason, answer, answer.text)


@retry(
    retry=retry_if_exception(_is_taken),
    stop=stop_after_attempt(50),
    reraise=True,
)
def create_network(
    name: str, labels: Mapping[str, str], *, internal: bool = True, sealed: bool = False
) -> IPv4Network:
    """Fixed addresses need a named subnet, and only the engine knows for sure which are free.

    From a `sealed` one not even this machine can be reached, if the engine is Docker.
    """
    subnet = random.SystemRandom().choice(_SUBNETS)
    if sealed and is_podman():
        _create_without_gateway(name, subnet, labels)
        return subnet
    ipam = IPAMConfig(pool_configs=[IPAMPool(subnet=str(subnet))])
    options = _NO_BRIDGE_ADDRESS if sealed and not is_podman() else None  # which refuses the option
    engine().create_network(name, internal=internal, ipam=ipam, options=options, labels=dict(labels))
    return subnet
