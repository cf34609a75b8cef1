"""Apptainer on the execute nodes, run by unprivileged users in namespaces of their own."""

import io
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaos.model.errors import Unsupported
from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.pool.settings import OWN_FOLDER, OWNER
from chaos.providers.docker import build
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.docker.image import Image
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.transports.docker import DockerTransport, engine
from chaos.workloads.apptainer import BINDS, IMAGE

_PROGRAM = "/usr/local/bin/chaos-apptainer"
_PREFIX = "/opt/apptainer"
_FETCH_SECONDS = 900
# Without a namespace of its own, the pid that a job records is the one that its node knows it by.
_CONFIG = f"""
SINGULARITY = {_PROGRAM}
SINGULARITY_USE_PID_NAMESPACES = false
SINGULARITY_RUN_TEST_BEFORE_JOB = false
"""
_MAKE_IMAGE = f"""
for folder in usr etc dev proc sys tmp var/tmp home srv .{OWN_FOLDER}; do mkdir -p {IMAGE}/$folder; done
for link in /bin /sbin /lib /lib64; do [ ! -L $link ] || cp -P $link {IMAGE}; done
touch {IMAGE}/chaos-image {IMAGE}/etc/passwd {IMAGE}/etc/group
[ ! -e /etc/ld.so.preload ] || cp /etc/ld.so.preload {IMAGE}/etc
"""


def _from_conda_forge(image: Image) -> bytes:
    """As an archive to unpack at the root."""
    if not (micromamba := shutil.which("micromamba")):
        raise Unsupported(
            f"it needs Apptainer, and the system of {image.name} has no package of it. Install micromamba, "
            "which gets it from conda-forge, or add a package file of it to docker.packages"
        )
    image.progress("Fetching Apptainer from conda-forge, once.")
    with tempfile.TemporaryDirectory(prefix="htcondor-chaos-") as scratch:
        folder = Path(scratch) / "apptainer"
        command = [micromamba, "create", "--yes", "--quiet", "--prefix", str(folder)]
        command += [
            "--relocate-prefix",
            _PREFIX,
            "--override-channels",
            "--channel",
            "conda-forge",
            "apptainer",
        ]
        try:
            done = subprocess.run(command, capture_output=True, timeout=_FETCH_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            raise Unsupported(f"micromamba didn't fetch Apptainer within {_FETCH_SECONDS} s") from None
        if done.returncode:
            # Its own words may quote a mirror's address with a password.
            raise Unsupported(
                "micromamba couldn't fetch Apptainer. See why with: micromamba search apptainer"
            )
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            archive.add(folder, _PREFIX.lstrip("/"))
        return buffer.getvalue()


def _with_apptainer(image: Image) -> Image:
    """Named by the script alone, so that nothing is fetched to find it again."""
    script = {"apptainer.sh": (build.FILES / "apptainer.sh").read_bytes()}
    name = build.name_for("apptainer", engine().inspect_image(image.name)["Id"], script)
    with build.one_builder(name):
        if not build.exists(name):
            image.progress(f"Building {name} from {image.name}, once.")
            if build.derive(image.name, name, script, [], image.progress):
                files = script | {"apptainer.tar": _from_conda_forge(image)}
                if failure := build.derive(image.name, name, files, [], image.progress):
                    raise Unsupported(
                        f"Apptainer couldn't be added to {image.name}: {failure.splitlines()[-1]}"
                    )
    return replace(image, name=name)


class Apptainer(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return spec.docker.apptainer or change.apptainer or "apptainer" in change.wishes

    def image(self, node: Node, image: Image) -> Image:
        return _with_apptainer(image) if Role.EXECUTE in node.roles else image

    def host_config(self, node: Node) -> Mapping[str, Any]:
        """The engine's own profiles forbid new namespaces, and mounts in them."""
        rights = {"security_opt": ["seccomp=unconfined", "apparmor=unconfined"]}
        return rights if Role.EXECUTE in node.roles else {}

    def config(self, node: Node) -> str:
        binds = f"SINGULARITY_BIND_EXPR = TARGET.{BINDS}" if self.pool.change.apptainer else ""
        return _CONFIG + binds if Role.EXECUTE in node.roles else ""

    def boot(self, node: Node) -> str:
        state = f"mkdir -p {IMAGE}{node.host.state_root}/{self.pool.tag}"
        return _MAKE_IMAGE + state if Role.EXECUTE in node.roles else ""

    def booted(self, node: Node) -> None:
        if Role.EXECUTE not in node.roles:
            return
        user = ["setpriv", f"--reuid={OWNER}", f"--regid={OWNER}", "--clear-groups", "--reset-env"]
        trial = [
            *user,
            _PROGRAM,
            "--silent",
            "exec",
            "--contain",
            "--ipc",
            "--bind",
            "/usr",
            IMAGE,
            "/bin/true",
        ]
        told = DockerTransport(node.name, self.pool.named(node.name)).run(trial, timeout=120)
        if told.status:
            said = told.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Unsupported(f"this engine doesn't let Apptainer make a container on {node.name}: {said}")

    def not_tested(self, sentences: Sequence[str]) -> Sequence[str]:
        return [*sentences, "Apptainer ran without setuid, and gave its jobs no pid namespace."]
