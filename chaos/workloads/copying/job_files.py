"""Which of a job's submit commands name files, and what each file is needed for."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from chaos.workloads.copying.needs import Needs
from chaos.workloads.copying.wishes import note_wishes

if TYPE_CHECKING:
    from chaos.workloads.copying.submit_file import Job

_INPUT_LISTS = (
    ("transfer_input_files", "transferinputfiles"),
    ("transfer_common_input", "commoninputfiles"),
    ("public_input_files", "publicinputfiles"),
    ("jar_files", "jarfiles"),
)
# They travel if they are here. The last ones are keys, which keep their mode as every file does.
_OPTIONAL = """tool_daemon_cmd tool_daemon_input ec2_user_data_file gce_metadata_file gce_json_file
    ec2_access_key_id aws_access_key_id_file aws_secret_access_key_file s3_access_key_id_file
    s3_secret_access_key_file gs_access_key_id_file gs_secret_access_key_file gce_auth_file
    azure_auth_file""".split()  # noqa: SIM905
_IDENTITIES = ("x509userproxy", "scitokens_file", "ec2_secret_access_key")
_OUTPUTS = (("output", "stdout"), ("error", "stderr"), ("log", "userlog"), ("starter_log",), ("dagman_log",))
_Found = Iterator[tuple[str, str]]
"""Each command, with a name in its value that leads to a copy."""


def note_files(job: "Job", needs: Needs, base: Path) -> None:
    """`base` is the folder from which the job is submitted."""
    note_wishes(job, needs)
    key, name = job.value("initialdir", "iwd", "initial_dir", "job_iwd")
    found, folder = [], Path(os.path.normpath(base / name))
    if needs.folder(name, base):
        found = [(key, name), *_inputs(job, needs, folder), *_outputs(job, needs, folder)]
    else:
        needs.miss(name, base, _asker(job, key), "folder")
    found += _program(job, needs, base, folder)
    for key in {key for key, _ in found}:
        names = [name for other, name in found if other == key]
        for passage, text in job.sources(key):
            needs.point(passage, names, text)


def _asker(job: "Job", key: str) -> str:
    return f"{job.queue.path}: {key}"


def _denied(job: "Job", *keys: str) -> bool:
    return job.value(*keys)[1].lower().startswith(("f", "n", "0"))


def _listed(value: str, separator: str) -> list[str]:
    return [name for name in map(str.strip, value.strip('"').split(separator)) if name]


def _program(job: "Job", needs: Needs, base: Path, folder: Path) -> _Found:
    universe = job.value("universe")[1].lower()
    local = universe in ("local", "scheduler")
    key, name = job.value("executable", "cmd")
    in_image = universe in ("docker", "container", "vm") or job.value("container_image", "docker_image")[1]
    if not name:
        pass
    elif _denied(job, "transfer_executable", "transferexecutable") and not local:
        if not name.startswith("/"):  # otherwise it is meant to be on the execute node
            needs.take(name, folder, program=True)
    elif needs.take(name, base, asked_by="" if in_image else _asker(job, key), program=True):
        yield key, name
    if local or _denied(job, "should_transfer_files"):  # it reads its files where they lie
        key, words = job.value("shell", "arguments", "args")
        arguments = ["", *(word.strip("'\"") for word in words.split())]
        # Only on the access point does an absolute path mean a file that we could bring.
        wanted = (word for word in arguments if local or not word.startswith("/"))
        yield from ((key, name) for name in needs.command(wanted, folder))


def _inputs(job: "Job", needs: Needs, folder: Path) -> _Found:
    needed = [
        (key, name)
        for key, value in (job.value(*keys) for keys in _INPUT_LISTS)
        for name in _listed(value, ",")
    ]
    if not _denied(job, "transfer_input", "transferin"):
        needed.append(job.value("input", "stdin"))
    key, plugins = job.value("transfer_plugins")
    needed += [(key, plugin.partition("=")[2].strip()) for plugin in _listed(plugins, ";")]
    for key, name in needed:
        if name and needs.take(name, folder, asked_by=_asker(job, key)):
            yield key, name

    optional = [job.value(key) for key in _OPTIONAL if key in job.keys]
    if not _denied(job, "transfer_container"):
        optional.append(job.value("container_image"))
    for key, name in map(job.value, _IDENTITIES):
        if name and needs.is_added(Path(os.path.normpath(folder / name))):
            optional.append((key, name))
        elif name:
            needs.left[os.path.normpath(folder / name)] = "a credential travels only if you add it"
    yield from ((key, name) for key, name in optional if name and needs.take(name, folder))


def _outputs(job: "Job", needs: Needs, folder: Path) -> _Found:
    outputs = [job.value(*keys) for keys in _OUTPUTS]
    key, remaps = job.value("transfer_output_remaps")
    outputs += [(key, remap.partition("=")[2].strip()) for remap in _listed(remaps, ";")]
    yield from ((key, name) for key, name in outputs if name and needs.output(name, folder))
    key, name = job.value("output_directory")
    if name and needs.folder(name, folder):
        yield key, name
