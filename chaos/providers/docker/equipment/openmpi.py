"""Open MPI on the execute nodes, with HTCondor's script for it both as shipped and mended."""

from collections.abc import Mapping

from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.providers.docker.build import FILES
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.image import Image
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.workloads.mpi import SCRIPTS

# Since version 5 the launcher is PRRTE, which has its own names for these settings and refuses --tmpdir.
_MEND = rf"""
mkdir -p {SCRIPTS}/mended
sed '/ --tmpdir /d' /usr/libexec/condor/orted_launcher.sh >{SCRIPTS}/mended/orted_launcher.sh
sed -e 's|^ORTED_LAUNCHER=.*|ORTED_LAUNCHER={SCRIPTS}/mended/orted_launcher.sh|' \
    -e '/^export OMPI_MCA_plm_rsh_agent=/a export PRTE_MCA_plm_ssh_agent=$GET_ORTED_CMD' \
    -e '/^export OMPI_MCA_plm_rsh_agent=/a export PRTE_MCA_plm_ssh_no_tree_spawn=1' \
    {SCRIPTS}/openmpiscript >{SCRIPTS}/mended/openmpiscript
chmod 755 {SCRIPTS}/mended {SCRIPTS}/mended/*
"""
# The script as shipped has mpirun dial hosts named 0, 1 and so on. That must not leave the node.
_SSH = b"Host *\n    HostName 127.0.0.1\n    BatchMode yes\n"


class OpenMpi(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return spec.docker.openmpi or change.openmpi

    def image(self, node: Node, image: Image) -> Image:
        if Role.EXECUTE not in node.roles:
            return image
        return image.extended("openmpi", {"openmpi.sh": (FILES / "openmpi.sh").read_bytes()}, [SCRIPTS])

    def files(self, node: Node) -> Mapping[str, bytes]:
        return {"/etc/ssh/ssh_config.d/chaos.conf": _SSH} if Role.EXECUTE in node.roles else {}

    def config(self, node: Node) -> str:
        return "OPENMPI_INSTALL_PATH = /usr" if Role.EXECUTE in node.roles else ""

    def boot(self, node: Node) -> str:
        return _MEND if Role.EXECUTE in node.roles else ""
