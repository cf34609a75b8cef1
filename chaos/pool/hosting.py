"""Turns the nodes of one pool into a site's: its names, its files, and the settings that go on top."""

from collections.abc import Mapping

from chaos.model.case import Override
from chaos.model.topology import Role
from chaos.pool.live import Node
from chaos.pool.settings import DOMAIN, FOLDERS, OWN_FOLDER, NodeSettings
from chaos.pool.tables import BaseSpec
from chaos.scenario.changes import PoolChange
from chaos.site import installing
from chaos.site.access import daemon_identity
from chaos.site.fitting import fit, wanted_paths
from chaos.site.folder import SiteFolder
from chaos.site.names import name_nodes, with_collector_names
from chaos.site.paths import look_at
from chaos.site.survey import Survey, lay_site

_LAST_FOLDER = f"{OWN_FOLDER}/over-site.d"


class Hosting:
    def __init__(self, survey: Survey, roles: Mapping[str, Role], change: PoolChange) -> None:
        self.site, self._readings, self._change = survey.site, survey.readings, change
        self.named = with_collector_names(name_nodes(self.site.names, roles, DOMAIN), survey.readings)
        self._overrides: dict[str, list[Override]] = {}
        self._notes: dict[str, list[str]] = {}

    @property
    def overrides(self) -> tuple[Override, ...]:
        return tuple(dict.fromkeys(one for node in self.named for one in self._overrides.get(node, ())))

    @property
    def notes(self) -> list[str]:
        return [*self.site.not_tested, *(note for node in self.named for note in self._notes.get(node, ()))]

    def _setting(self, role: Role, name: str) -> str:
        return self._readings[role][name] if role in self._readings else ""

    def _own_trust_domains(self) -> list[str]:
        """With no UID_DOMAIN or TRUST_DOMAIN, each node is a domain of its own."""
        alone = (
            role
            for role in Role
            if self._setting(role, "TRUST_DOMAIN") == self._setting(role, "FULL_HOSTNAME")
        )
        return [one.name for role in alone for one in self.named.values() if one.role is role]

    def folders(self, role: Role) -> dict[str, str]:
        """Where the role keeps what has to outlast its container."""
        folders = {name: self._setting(role, name).rstrip("/") or FOLDERS[name] for name in FOLDERS}
        queue = self._setting(role, "JOB_QUEUE_LOG").rpartition("/")[0]
        return folders | ({"QUEUE": queue} if queue and role is Role.SUBMIT else {})

    def settle(
        self,
        node: Node,
        site: SiteFolder,
        spec: BaseSpec,
        *,
        network: str,
        key: bytes,
        user: tuple[str, str],
        features: str = "",
    ) -> None:
        """Between the node's boot and HTCondor's start. `user` is the submitting account and its home."""
        host, role, nodes = node.host, node.roles[0], list(self.named.values())
        reading = lay_site(host, site, role)
        found = look_at(host, wanted_paths(reading, role))
        fitted = fit(reading, role, nodes, found, network=network, cpus=self._change.cpus or spec.shape.cpus)
        settings = NodeSettings(spec, self._change, role, fitted, features=features)
        installing.have_last_word(host, reading, _LAST_FOLDER, settings.text())
        installing.make_folders(host, reading, role)
        installing.make_accounts(host, reading)
        installing.put_key(host, reading, key)
        issuers = [
            *filter(None, (self._setting(one, "TRUST_DOMAIN") for one in Role)),
            reading["TRUST_DOMAIN"],
        ]
        identity = daemon_identity(role, self._readings, issuers[0])
        installing.put_token(host, f"{installing.token_folder(reading)}/pool", identity, issuers)
        if role is Role.SUBMIT:  # a site may want even a reader of the collector to say who it is
            name, home = user
            identity = f"{name}@{reading['UID_DOMAIN']}"
            everyone = [*issuers, *self._own_trust_domains()]
            installing.put_token(host, f"{home}/.condor/tokens.d/pool", identity, everyone, name)
        self._overrides[node.name] = settings.changed(host.facts().config)
        self._notes[node.name] = list(fitted.notes)
