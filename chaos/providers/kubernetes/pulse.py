"""Notices when the cluster cuts one worker off from another, which HTCondor would be blamed for.

Two nodes keep knocking at a pod on each other worker. The port is closed, so the kernel itself answers, also
for a node that is paused or off; and it is the one that the harness's faults of the network leave open.
"""

from collections.abc import Sequence

from chaos.pool.live import Node
from chaos.pool.settings import OWN_FOLDER

_MISSES = f"{OWN_FOLDER}/unanswered"
START = 'setsid python3 -I -c "$@" </dev/null >/dev/null 2>&1 &'
_KNOCK = f"""# htcondor-chaos pulse
import errno, socket, sys, time
rate, port = float(sys.argv[1]), int(sys.argv[2])
while True:
    for address in sys.argv[3:]:
        with socket.socket() as door:
            door.settimeout(0.9 * rate)
            if door.connect_ex((address, port)) not in (0, errno.ECONNREFUSED):
                with open("{_MISSES}", "a") as file:
                    print(address, file=file)
    time.sleep(0.25 * rate)
"""


def arguments(node: Node, nodes: Sequence[Node], port: int, rate: float) -> list[str]:
    """Of `START`. Empty if all nodes share its worker."""
    others = {other.worker: other.address for other in reversed(nodes) if other.worker != node.worker}
    return [_KNOCK, str(rate), str(port), *others.values()] if others else []


def unanswered(node: Node) -> set[str]:
    """The addresses at which it has knocked in vain."""
    return set((node.host.read(_MISSES) or b"").decode().split())
