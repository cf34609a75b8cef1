"""What a job asks of its pool besides files: GPUs, a container, a shared file system and URLs."""

import re
from typing import TYPE_CHECKING

from chaos.workloads.copying.needs import Needs

if TYPE_CHECKING:
    from chaos.workloads.copying.submit_file import Job

_WITH_URLS = """transfer_input_files transferinputfiles transfer_output_remaps output_destination
    checkpoint_destination container_image executable input""".split()  # noqa: SIM905
_URL = re.compile(r"(?i)\b([a-z][\w+.-]*)://(?:[^/\s,;]*@)?([^/:?#\s,;\"]*)")
"""Its scheme and host. The rest may hold a secret."""
_INSIDE = re.compile(r"(?i)localhost|127\.[\d.]+|[\w-]+\.chaos\.test")


def note_wishes(job: "Job", needs: Needs) -> None:
    file = job.queue.path.name
    if job.value("request_gpus", "requestgpus")[1] not in ("", "0"):
        needs.wishes.add("gpus")
    if job.value("container_image", "my.singularityimage", "+singularityimage")[1]:
        needs.wishes.add("apptainer")
    transfers = job.value("should_transfer_files", "shouldtransferfiles")[1].lower()
    if transfers in ("no", "false") and job.value("universe")[1].lower() not in ("local", "scheduler"):
        needs.wishes.add("shared_file_system")
    if job.value("docker_image")[1]:  # it chooses that universe
        needs.outside.add(
            f"{file} has a docker_image, and a pool of containers can't run that universe. "
            "Give it a container_image on this machine, or test it on existing machines"
        )
    plugins = (one.partition("=")[0] for one in job.value("transfer_plugins")[1].strip('"').split(";"))
    own = {"file", "data", *(scheme.strip().lower() for one in plugins for scheme in one.split(","))}
    for key in _WITH_URLS:
        for scheme, host in _URL.findall(job.value(key)[1]):
            needs.wishes.add("urls")
            if scheme.lower() not in own and not _INSIDE.fullmatch(host):
                needs.outside.add(
                    f"{file} has {scheme}://{host} in its {key}, and a pool of containers can't reach that. "
                    "Name a path on this machine in its place, or test it on existing machines"
                )
