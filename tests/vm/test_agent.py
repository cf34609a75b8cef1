"""What needs namespaces, which the containers of the other tests may not make."""

from types import SimpleNamespace

import pytest

from chaos import faults
from chaos.faults.base import Target
from chaos.pool.journal import carry_out
from chaos.pool.live import Node
from tests.providers.existing.farm import until

pytestmark = pytest.mark.pool
# As under an LVM disk limit. The shell takes the starter's name from its link.
_PRIVATE_SANDBOX = """ln -s /bin/sh /run/condor_starter
setsid unshare --mount /run/condor_starter -c '
    cd /var/lib/condor/execute; mkdir dir_$$; mount -t tmpfs none dir_$$
    printf "ClusterId = 7\\nProcId = 0\\nJobBatchName = chaos-ours\\n" >dir_$$/.job.ad
    while [ -e /run/condor_starter ]; do sleep 0.2; done
    umount dir_$$; rmdir dir_$$' >/dev/null 2>&1 &
"""
_PEER = """set -e; ip netns add peer; ip link add near type veth peer name far netns peer
ip address add fd00::1/64 dev near nodad; ip link set near up
ip -n peer address add fd00::2/64 dev far nodad; ip -n peer link set far up
"""


def test_a_job_is_known_by_a_sandbox_that_only_its_starter_sees(guest):
    execute = guest.host.facts().config["EXECUTE"]
    guest.sh(_PRIVATE_SANDBOX)
    try:
        until(lambda: any(p.name == "condor_starter" and p.tag == "ours" for p in guest.host.processes()), 30)
        assert guest.sh(f"ls -A {execute}/dir_*") == ""
        assert [entry.job for entry in guest.host.scratch(execute=[execute], spool=[])] == ["7.0"]
    finally:
        guest.sh(f"rm /run/condor_starter; while ls -d {execute}/dir_*; do sleep 0.2; done")


@pytest.mark.parametrize("fault", [faults.Partition(), faults.LimitBandwidth()], ids=lambda fault: fault.kind)
def test_a_peer_with_ipv6_alone(guest, fault):
    nodes = {"vm": guest.remote.node, "peer": Node("peer", (), guest.host, "fd00::2")}
    pool = SimpleNamespace(
        nodes=nodes.values(),
        node=nodes.get,
        login_ports=[22],
        address_of=lambda node, seen_from: node.address,
    )
    target = Target(pool, nodes["vm"], "chaos_six", [], lambda: None)
    guest.sh(_PEER)
    try:
        assert target.take_aim(fault)
        fault.inject(target)
        guest.sh("timeout 2 bash -c ': </dev/tcp/fd00::2/9' || true")
        assert "peer" in fault.confirm(target)
        for undo in fault.undo(target):
            carry_out(undo, target.node)
        assert fault.recovered(target)
    finally:
        guest.sh("ip link delete near; ip netns delete peer")
