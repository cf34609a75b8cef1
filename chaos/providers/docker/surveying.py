"""Has an image's HTCondor read a site, in containers with no network, before any pool starts."""

from chaos.hosts.linux import LinuxHost
from chaos.model.errors import InputError
from chaos.model.topology import Role
from chaos.pool.live import each
from chaos.pool.settings import DOMAIN, site_of
from chaos.providers.docker.archive import put_files
from chaos.providers.docker.image import Image, idle_container
from chaos.providers.docker.layout import roles_of
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.site.names import Named, name_nodes
from chaos.site.reading import Reading, Refused
from chaos.site.survey import Survey, lay_site, path_faults, refusal
from chaos.transports.docker import ENGINE_ERRORS, DockerTransport, engine, explain


def survey_site(spec: PoolSpec, image: Image) -> Survey:
    site = site_of(spec)
    named = name_nodes(site.names, roles_of(spec, PoolChange()), DOMAIN)
    first = [next(one for one in named.values() if one.role is role) for role in Role]

    def read(node: Named) -> tuple[Reading | None, list[str]]:
        with idle_container(image.name, hostname=node.name) as container:
            put_files(container, image.files)
            engine().start(container)
            host = LinuxHost(DockerTransport(node.name, container))
            try:
                reading = lay_site(host, site, node.role)
                return reading, list(path_faults(host, site, node.role, reading))
            except Refused as said:
                return None, [refusal(site, node.role, said)]
            finally:
                host.close()

    try:
        told = each(read, first)
    except ENGINE_ERRORS as error:
        raise InputError(f"Docker couldn't try the site {site.path}: {explain(error)}") from None
    faults = dict.fromkeys(fault for _, found in told for fault in found)
    if faults and not spec.is_candidate:
        raise InputError("\n".join(faults))
    return Survey(site, {one.role: reading for one, (reading, _) in zip(first, told, strict=True) if reading})
