"""HTCondor's own images, for the systems that the harness doesn't bootstrap."""

from chaos.model.errors import InputError
from chaos.pool.provider import Progress
from chaos.providers.docker import build
from chaos.providers.docker.spec import DISTROS, IMAGE_REPOSITORY, DockerSpec
from chaos.transports.docker import ENGINE_ERRORS, engine, engine_version, explain


def official_name(spec: DockerSpec, architecture: str) -> str:
    # HTCondor gives its Arm images names of their own. A mirror's name is taken as it is.
    own_name = spec.image_repository == IMAGE_REPOSITORY and architecture in ("arm64", "aarch64")
    return f"{spec.image_repository}{'_arm64' * own_name}:{spec.version or 'lts'}-{DISTROS[str(spec.os)]}"


def base_name(spec: DockerSpec) -> str:
    return official_name(spec, engine_version()["Arch"])


def _pull(base: str, progress: Progress) -> None:
    progress(f"Pulling {base}.")
    try:
        told = engine().pull(base, stream=True, decode=True)
        # Once a pull has begun, its failure is only a line of the answer.
        errors = [line["error"] for line in told if "error" in line]
    except ENGINE_ERRORS as error:
        errors = [explain(error)]
    if errors:
        raise InputError(
            f"docker.os: {base} can't be pulled: {errors[-1].strip()[-300:]}. Check the version, load the "
            "image by hand, or set docker.image_repository to a mirror."
        )


def ensure_official(spec: DockerSpec, progress: Progress) -> str:
    """The image with the faults' tools in it, or else as it came."""
    base = base_name(spec)
    if not build.exists(base):
        _pull(base, progress)
    script = {"tools.sh": (build.FILES / "tools.sh").read_bytes()}
    packages, arguments = build.package_files(spec)
    made_of = (engine().inspect_image(base)["Id"], arguments)
    image = build.name_for(f"{spec.os}-{spec.version or 'lts'}", made_of, script | packages)
    with build.one_builder(image):
        if not build.exists(image):
            progress(f"Building {image} from {base}, once.")
            if failure := build.derive(base, image, script | packages, arguments, progress):
                if spec.packages:
                    raise InputError(f"docker.packages couldn't be installed on {base}.\n{failure}")
                progress(f"Nothing could be added to {base}: {failure.splitlines()[-1]}")
                return base
    return image
