"""Pool files. docs/reference/pool-file.md describes every key."""

import re
import tomllib
from pathlib import Path
from typing import Any, get_args

from pydantic import Field, ValidationError

from chaos.model.errors import InputError, nearest
from chaos.model.paths import user_path
from chaos.model.shipped import builtin_pools
from chaos.model.text import read_text
from chaos.pool import pace
from chaos.pool.tables import POOL_FORMAT, BaseSpec, Shape
from chaos.providers.docker.spec import DISTROS, PACKAGE_FILES, SITE_KEEPS, DockerSpec
from chaos.providers.existing.spec import LOCAL_FILES, MOST_HOSTS, SECRETS, Allow, HostSpec, Join, mistakes
from chaos.providers.kubernetes.spec import KubernetesSpec
from chaos.site.folder import load_site

_PACKAGE = re.compile(r"[A-Za-z0-9][\w+.-]*(=[\w.+:~-]+)?", re.ASCII)
_RELEASE_KEYS = ("version", "os")
"""They belong to [docker], and may also stand before the first table."""
LAYOUT_KEYS = {"managers": 1, "access_points": 1, "schedd_failover": False, "ccb": False, "flocking": False}
"""As a plain pool has them."""
_EXCLUSIVE = (("debian", "image"), ("debian", "os"), ("image", "os"), ("image", "version"))


class PoolSpec(BaseSpec):
    """A whole pool file: the common keys, and the tables of each provider."""

    docker: DockerSpec = DockerSpec()
    hosts: list[HostSpec] = Field(default=[], max_length=MOST_HOSTS)
    allow: Allow = Allow()
    join: Join | None = None
    kubernetes: KubernetesSpec | None = None

    @property
    def shape(self) -> Shape:
        return self.docker

    @property
    def layout(self) -> dict[str, object]:
        """The keys that decide which nodes there are, as the file names them."""
        return {f"docker.{key}": getattr(self.docker, key) for key in LAYOUT_KEYS}


def _locate(name: str, beside: Path | None = None) -> Path:
    folder = beside.parent if beside else Path()
    where = f"{beside}: extends: " if beside else ""
    path = user_path(name, folder, where)
    if path.is_file() and (path.suffix or name not in builtin_pools()):
        return path
    own = Path("pools") / f"{name}.toml"
    if beside is None and own.is_file():
        return own
    if name in builtin_pools():
        return builtin_pools()[name]
    if path.suffix or "/" in name:
        raise InputError(f"{where}there is no pool file {path}. Check the path.")
    raise InputError(f"{where}there is no pool '{name}'. {nearest(name, builtin_pools())}")


def _parse(path: Path) -> dict[str, Any]:
    try:
        data = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct that line.") from None
    if not data:
        raise InputError(f'{path}: has no settings. Start it with: extends = "default"')
    if isinstance(data.get("format"), int) and data["format"] > POOL_FORMAT:
        raise InputError(f"{path}: format: this release reads up to {POOL_FORMAT}. Upgrade htcondor-chaos.")
    return data


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    model: Any = PoolSpec
    for key in (key for key in location if isinstance(key, str)):
        shapes = [model.model_fields[key].annotation]
        while not hasattr(shapes[0], "model_fields"):
            shapes = [*shapes[1:], *get_args(shapes[0])]
        model = shapes[0]
    return [*model.model_fields, *(["extends", *_RELEASE_KEYS] if model is PoolSpec else [])]


def _validate(data: dict[str, Any], source: object) -> PoolSpec:
    try:
        return PoolSpec.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part + 1) if isinstance(part, int) else part for part in first["loc"])
        if first["type"] == "extra_forbidden":
            hint = nearest(str(first["loc"][-1]), _keys_at(first["loc"][:-1]))
            raise InputError(f"{source}: unknown key '{key}'. {hint}") from None
        problem = "Input should be a [table]" if first["type"] == "model_type" else first["msg"]
        if first["loc"] == ("hosts",) and first["type"] == "list_type":
            problem = "Start each host with [[hosts]], in double brackets"
        raise InputError(
            f"{source}: {key}: {problem.removeprefix('Value error, ')}. See docs/reference/pool-file.md."
        ) from None


def _anchor(data: dict[str, Any], path: Path) -> None:
    """Paths are relative to the file that names them."""

    def existing(key: str, name: str, *, folder: bool) -> str:
        target = user_path(name, path.parent, f"{path}: {key}: ").resolve()
        if not (target.is_dir() if folder else target.is_file()):
            raise InputError(f"{path}: {key}: there is no {'folder' if folder else 'file'} {target}.")
        return str(target)

    for role, name in data.get("config_dirs", {}).items():
        data["config_dirs"][role] = name and existing(f"config_dirs.{role}", name, folder=True)
    if data.get("site"):
        data["site"] = existing("site", data["site"], folder=True)
    for host in data.get("hosts", []):
        for key in host.keys() & LOCAL_FILES:
            host[key] = str(user_path(host[key], path.parent, f"{path}: hosts: {key}: ").resolve())
        if command := host.get("command"):
            command["folder"] = existing("command.folder", command.get("folder", "."), folder=True)
        for secret in (host[key] for key in SECRETS if host.get(key, {}).get("file")):
            secret["file"] = str(user_path(secret["file"], path.parent, f"{path}: hosts: file: ").resolve())
    if name := data.get("kubernetes", {}).get("kubeconfig"):
        data["kubernetes"]["kubeconfig"] = existing("kubernetes.kubeconfig", name, folder=False)
    packages = data.get("docker", {}).get("packages", [])
    for index, name in enumerate(packages):
        if name.endswith(PACKAGE_FILES):
            packages[index] = existing("docker.packages", name, folder=False)
        elif not _PACKAGE.fullmatch(name):
            raise InputError(
                f"{path}: docker.packages: {name!r} is neither a package name nor a .deb file or .rpm."
            )


def _inherit(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    merged = parent | child
    for table in (key for key in child if isinstance(child[key], dict) and key in parent):
        merged[table] = parent[table] | child[table]
    for role in parent.get("config", {}).keys() & child.get("config", {}).keys():
        merged["config"][role] = f"{parent['config'][role]}\n{child['config'][role]}"
    if "hosts" in child and "hosts" not in parent:
        # What suited the parent's containers can't be done to machines.
        for key in {"clock", *(() if "join" in merged else ("timers",))} - child.keys():
            merged.pop(key, None)
    own = child.get("docker", {}).keys()
    for key in (key for pair in _EXCLUSIVE for key in pair if key not in own and own & set(pair)):
        merged["docker"].pop(key, None)
    if own & set(_RELEASE_KEYS) and "description" not in child:
        merged.pop("description", None)
    return merged


def _gather_release(data: dict[str, Any], path: Path) -> None:
    for key in (key for key in _RELEASE_KEYS if key in data):
        if isinstance(table := data.setdefault("docker", {}), dict):
            if key in table:
                raise InputError(f"{path}: has both '{key}' and 'docker.{key}'. Keep one.")
            table[key] = data.pop(key)


def _read(path: Path, descendants: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in descendants:
        raise InputError(f"{path}: extends: these files extend each other in a circle. Break it.")
    data = _parse(path)
    parent = data.pop("extends", None)
    _gather_release(data, path)
    _validate(data, path)
    _anchor(data, path)
    for one, other in (pair for pair in _EXCLUSIVE if set(pair) <= data.get("docker", {}).keys()):
        raise InputError(f"{path}: docker: has both '{one}' and '{other}'. Keep one.")
    data.setdefault("name", path.stem)
    if parent is None:
        return data
    if not isinstance(parent, str):
        raise InputError(f'{path}: extends: should be a name or a path in quotes, such as "default".')
    return _inherit(_read(_locate(parent, path), (*descendants, path.resolve())), data)


def _for_hosts(data: dict[str, Any], source: object) -> dict[str, Any]:
    """Refuses what can be done only to containers."""
    if data.get("clock", 1) not in (1, [pace.JUMP, 1]) or pace.is_required(data.get("clock", 1)):
        raise InputError(f"{source}: clock: existing machines live in real time. Leave it out, or make it 1.")
    if data.get("site"):
        raise InputError(f"{source}: site: existing machines keep their own files and names. Leave it out.")
    for key in (
        key for key in LAYOUT_KEYS if data.get("docker", {}).get(key, LAYOUT_KEYS[key]) != LAYOUT_KEYS[key]
    ):
        raise InputError(f"{source}: docker.{key}: existing machines keep their own roles. Leave it out.")
    if data.get("docker", {}).get("shared_file_system"):
        raise InputError(
            f"{source}: docker.shared_file_system: existing machines keep their own disks. Leave it out."
        )
    if "join" in data:
        return data
    for key in ("timers", "config", "config_dirs"):
        if data.get(key) not in (None, "stock", {}):
            raise InputError(f"{source}: {key}: an existing pool keeps its own configuration. Leave it out.")
    for key in (key for key in _RELEASE_KEYS if key in data.get("docker", {})):
        raise InputError(f"{source}: {key}: existing machines keep what they have installed. Leave it out.")
    return data | {"timers": "stock"}


def with_folders(spec: PoolSpec, site: Path | None = None, config_dir: Path | None = None) -> PoolSpec:
    """With --site and --config-dir."""
    for option, folder in (("--site", site), ("--config-dir", config_dir)):
        if folder and not folder.is_dir():
            raise InputError(f"{option}: there is no folder {folder}. Check the path.")
        if folder and spec.hosts:
            raise InputError(
                f"{option}: pool {spec.name} has existing machines, which keep their configuration."
            )
    if config_dir:
        if spec.config_dirs.all not in ("", str(config_dir.resolve())):
            raise InputError(
                f"--config-dir: pool {spec.name} has config_dirs.all already. Use one or the other."
            )
        dirs = spec.config_dirs.model_copy(update={"all": str(config_dir.resolve())})
        spec = spec.model_copy(update={"config_dirs": dirs})
    if site:
        spec = spec.model_copy(update={"site": str(site.resolve())})
    if spec.site:
        if own := spec.docker.clash_with_a_site():
            raise InputError(
                f"pool {spec.name}: docker.{own} can't go with a site. {SITE_KEEPS} Leave one out."
            )
        load_site(Path(spec.site))
    return spec


def load_pool(
    name: str,
    *,
    clock: int | None = None,
    timers: str | None = None,
    site: Path | None = None,
    config_dir: Path | None = None,
) -> PoolSpec:
    """A built-in pool or a file, with the command line's overrides."""
    path = _locate(name)
    data = _read(path, ())
    spec = _validate(data, path)
    if spec.docker.image and spec.docker.packages:
        raise InputError(f"{path}: docker.packages can't be added to docker.image. Put them in the image.")
    kind = ".rpm" if DISTROS.get(spec.docker.os or "", "").startswith("el") else ".deb"
    for name in (n for n in spec.docker.packages if n.endswith(PACKAGE_FILES) and not n.endswith(kind)):
        raise InputError(
            f"{path}: docker.packages: {Path(name).name} doesn't suit the os. Name a {kind} file."
        )
    if spec.kubernetes and spec.hosts:
        raise InputError(f"{path}: has both [kubernetes] and [[hosts]]. Keep one.")
    for key in spec.kubernetes.lacking if spec.kubernetes else ():
        raise InputError(f"{path}: kubernetes.{key} is missing, and the harness never assumes one. Name it.")
    for mistake in mistakes(spec.hosts, spec.allow, spec.join):
        raise InputError(f"{path}: {mistake}")
    overrides = {key: value for key, value in (("clock", clock), ("timers", timers)) if value is not None}
    if spec.hosts:
        spec = _validate(_for_hosts(_for_hosts(data, path) | overrides, "the command line"), path)
    else:
        spec = _validate(data | overrides, "the command line")
    spec._source = name if builtin_pools().get(name) == path.resolve() else str(path.resolve())
    return with_folders(spec, site, config_dir)
