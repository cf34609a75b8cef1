"""Transfers by URL, and a web server on the access point for them to reach."""

import shlex

from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.providers.docker.equipment.base import Equipment
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.workloads.transfers import WEB_PORT


def _serves(spec: PoolSpec, change: PoolChange) -> bool:
    return spec.docker.web_server or change.web_server


class Urls(Equipment):
    @classmethod
    def wanted(cls, spec: PoolSpec, change: PoolChange) -> bool:
        return _serves(spec, change) or "urls" in change.wishes

    def config(self, node: Node) -> str:
        return "ENABLE_URL_TRANSFERS = true"

    def boot(self, node: Node) -> str:
        if Role.SUBMIT not in node.roles or not _serves(self.pool.spec, self.pool.change):
            return ""
        folder = shlex.quote(self.pool.work_folder)
        return (
            "setpriv --reuid=condor --regid=condor --clear-groups "
            f"python3 -I -m http.server --directory {folder} {WEB_PORT} </dev/null >/dev/null 2>&1 &"
        )
