"""Jobs whose files take another way than from the shadow and back."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar
from urllib.parse import quote

from chaos.scenario.changes import PoolChange
from chaos.workloads.base import Bundle, Site
from chaos.workloads.gated import EVENT_LOG, INPUT
from chaos.workloads.vanilla import Vanilla

WEB_PORT = 8080


@dataclass(frozen=True)
class UrlInput(Vanilla):
    """Jobs whose starter downloads their input from a web server on the access point."""

    kind: ClassVar[str] = "url_input"
    linux_only: ClassVar[bool] = True

    def change(self) -> PoolChange:
        return PoolChange(web_server=True)

    def more_commands(self, site: Site) -> Mapping[str, Any]:
        folder = quote(posixpath.basename(site.folder))
        return {"transfer_input_files": f"http://{site.access_point}:{WEB_PORT}/{folder}/{INPUT}"}


@dataclass(frozen=True)
class Spooled(Vanilla):
    """Jobs whose files are sent to the schedd, as from another machine, with `condor_submit -spool`.

    Each stays in the queue once it has completed, until `condor_transfer_data` has fetched its output.
    """

    kind: ClassVar[str] = "spooled"

    def more_commands(self, site: Site) -> Mapping[str, Any]:
        # The schedd moves `log` into each job's own spool folder, and leaves this second log where it is.
        return {"log": "spooled-$(Process).log", "dagman_log": f"{site.folder}/{EVENT_LOG}"}

    def bundle(self, site: Site) -> Bundle:
        return replace(super().bundle(site), spool=True)
