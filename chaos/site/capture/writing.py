"""Writes a site folder."""

import json
from collections.abc import Mapping
from pathlib import Path

from chaos.model.errors import InputError
from chaos.model.topology import Role
from chaos.site.folder import SITE_FILE, SITE_FORMAT, SiteFolder, Tree

_SUBMIT_HINT = """
# Submit commands that your site wants in every job. The harness adds them to its own jobs.
[submit]
# "+ProjectName" = '"chaos"'
"""


def by_tree(files: Mapping[Role, Tree]) -> dict[str, Tree]:
    """What all roles have alike goes in all/."""
    common = {
        path: entry
        for path, entry in files[Role.MANAGER].items()
        if all(files[role].get(path) == entry for role in Role)
    }
    own = {role: {path: one for path, one in files[role].items() if path not in common} for role in Role}
    return {"all": common, **{str(role): tree for role, tree in own.items()}}


def require_empty(folder: Path) -> None:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder}: isn't empty, and capture overwrites nothing. Name a new folder.")
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Name a new folder.") from None


def _quoted(value: object) -> str:
    """JSON's strings, and lists of them, are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def _description(site: SiteFolder) -> str:
    lines = [f"format = {SITE_FORMAT}"]
    if site.submit_as:
        lines.append(f"submit_as = {_quoted(site.submit_as)}")
    if site.not_tested:
        lines += ["", "# Shown beside every verdict. Delete a line once you have added what it names."]
        lines += ["not_tested = [", *(f"    {_quoted(sentence)}," for sentence in site.not_tested), "]"]
    lines += ["", "[names]", *(f"{role} = {_quoted(names)}" for role, names in site.names.items())]
    return "\n".join([*lines, _SUBMIT_HINT])


def write_site(site: SiteFolder) -> None:
    try:
        site.path.mkdir(parents=True, exist_ok=True)
        for name, tree in site.trees.items():
            for inner, entry in tree.items():
                path = site.path / name / inner.lstrip("/")
                if not path.resolve().is_relative_to((site.path / name).resolve()):
                    raise InputError(
                        f"A machine named the file {inner}, which would lie outside {site.path}."
                    )
                for folder in (folder for folder in reversed(path.parents) if not folder.exists()):
                    folder.mkdir()
                    folder.chmod(0o755)  # whatever the umask, since the nodes' folders get this mode
                path.write_bytes(entry.data or b"")
                path.chmod(entry.mode)
        (site.path / SITE_FILE).write_text(_description(site), encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"{error.filename}: can't be written: {error.strerror}. Name another folder."
        ) from None
