"""What a version of HTCondor makes of a site, found before any pool starts."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from chaos.hosts.base import Host
from chaos.model.topology import Role
from chaos.site.folder import CONFIG_FOLDER, ROOT_CONFIG, SiteFolder
from chaos.site.paths import Found, NamedPath, Use, look_at, named_paths
from chaos.site.reading import Reading, Refused, read_configuration

_PROGRAM_FOLDERS = ("BIN", "SBIN", "LIBEXEC", "LIB")
_ASSIGNED = re.compile(rb"^[ \t]*([\w.]+)[ \t]*=", re.MULTILINE)


@dataclass(frozen=True)
class Survey:
    site: SiteFolder
    readings: Mapping[Role, Reading]
    """Without a role whose configuration HTCondor refuses."""


def lay_site(host: Host, site: SiteFolder, role: Role) -> Reading:
    """On a node of our own. Raises Refused if its HTCondor can't read the result."""
    tree = site.tree(role)
    installed = host.run(["condor_config_val", *_PROGRAM_FOLDERS]).text.splitlines()
    if ROOT_CONFIG in tree:  # then it is a whole configuration, to which the package's files would add
        host.perform(host.remove(CONFIG_FOLDER))
        host.ask("lay", path=CONFIG_FOLDER, mode=0o755, data=None, link=None)
    for path, entry in sorted(tree.items()):
        data = None if entry.data is None else base64.b64encode(entry.data).decode()
        host.ask("lay", path=path, mode=entry.mode, data=data, link=entry.link)
    reading = read_configuration(host, tree)
    for name, folder in zip(_PROGRAM_FOLDERS, installed, strict=False):
        if reading[name].startswith("/"):  # the site may have HTCondor in another place than the image
            host.ask("link_into", source=folder, target=reading[name])
    # HTCondor forgets who set a value that equals its default, and the site's word counts there too.
    texts = (tree[source].data or b"" for source in reading.sources if source in tree)
    named = {name.decode().upper() for text in texts for name in _ASSIGNED.findall(text)}
    stock = {name for name in named & reading.settings.keys() if not reading.settings[name].file}
    return replace(reading, own=reading.own | stock)


def refusal(site: SiteFolder, role: Role, said: Refused) -> str:
    """HTCondor's words, with each file where the user will find it."""
    words = re.sub(r"""(?<![\w/])/[^\s,"']+""", lambda path: site.source(role, path[0]), str(said))
    return f"HTCondor refuses the site's configuration: {words.rstrip('.')}. Correct that, or add the file."


def _fault(named: NamedPath, found: Found | None, place: str) -> str | None:
    if found is None:
        return f"which the site folder doesn't have. Put it at {place}"
    if found.kind != "file":
        return "which isn't a file"
    if named.use is Use.PROGRAM and not found.mode & 0o111:
        return f"which isn't executable. Run: chmod +x {place}"
    if named.use is Use.PROGRAM and found.lacks:
        return f"which needs {found.lacks}. The nodes lack it; add it to the pool file's packages"
    return None


def path_faults(host: Host, site: SiteFolder, role: Role, reading: Reading) -> Iterator[str]:
    """A sentence for each program or table without which the pool wouldn't be the site's."""
    needed = [one for one in named_paths(reading, role) if one.use in (Use.PROGRAM, Use.TABLE)]
    found = look_at(host, (one.path for one in needed))
    for named in needed:
        setting = reading.settings[named.setting]
        source = site.source(role, named.path)
        place = source if source != named.path else f"{site.path / role}{named.path}"
        if fault := _fault(named, found.get(named.path), place):
            where = f"{site.source(role, setting.file)}:{setting.line}"
            yield f"{where}: {named.setting} names {named.path}, {fault}."
