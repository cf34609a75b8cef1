"""The [docker] table of a pool file. docs/reference/pool-file.md describes every key."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from chaos.pool.tables import Shape

DOWNLOAD_URL = "https://htcss-downloads.chtc.wisc.edu"
IMAGE_REPOSITORY = "htcondor/base"
DEBIANS = {"debian11": "bullseye", "debian12": "bookworm", "debian13": "trixie"}
DISTROS = {"alma8": "el8", "alma9": "el9", "ubuntu22.04": "ubu22.04"}
"""The systems of HTCondor's own images, as their tags name them."""
PACKAGE_FILES = (".deb", ".rpm")
SITE_KEEPS = "A site's own files say where its daemons run, and the harness fits them to one central manager."


class DockerSpec(Shape):
    debian: Annotated[str, Field(pattern=r"^[a-z]+$")] = "trixie"
    image: Annotated[str, Field(pattern=r"^\w[\w./:@-]*$")] | None = None
    packages: list[str] = Field(default=[])
    version: str | None = None
    os: str | None = None
    download_url: str = DOWNLOAD_URL
    image_repository: str = IMAGE_REPOSITORY
    managers: Annotated[int, Field(ge=1, le=4)] = 1
    access_points: Annotated[int, Field(ge=1, le=8)] = 1
    schedd_failover: bool = False
    ccb: bool = False
    flocking: bool = False
    cgroups: bool | None = None
    """Left out, a site that tracks jobs by cgroups gets them where the engine allows it."""
    packaged_unit: bool = False
    openmpi: bool = False
    apptainer: bool = False
    gpus: bool = False
    web_server: bool = False

    @field_validator("version", mode="before")
    @classmethod
    def _a_series_or_release(cls, version: Any) -> Any:
        if version is not None and not isinstance(version, str):
            raise ValueError('should be in quotes, such as "24.0"')
        if version is not None and not re.fullmatch(r"[1-9]\d?\.(0|x|\d{1,3}\.\d{1,3})", version, re.ASCII):
            raise ValueError('should be a series, such as "24.0" or "25.x", or a release, such as "24.12.3"')
        return version

    @field_validator("os")
    @classmethod
    def _a_known_system(cls, name: str | None) -> str | None:
        if name is not None and name not in DEBIANS | DISTROS:
            known = ", ".join(DISTROS | DEBIANS)
            raise ValueError(f"should be one of {known}. For another system, make a docker.image")
        return name

    @field_validator("download_url")
    @classmethod
    def _a_plain_address(cls, url: str) -> str:
        # It is printed, stored, and written into the image.
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w./~%+-]*)?", url, re.ASCII):
            raise ValueError("should be an http:// or https:// address, with no login or query in it")
        return url.rstrip("/")

    @field_validator("image_repository")
    @classmethod
    def _an_untagged_name(cls, name: str) -> str:
        if not re.fullmatch(r"([\w.-]+(:\d+)?/)?[a-z0-9][a-z0-9._/-]*", name, re.ASCII):
            raise ValueError(f'should be an image\'s name without its tag, such as "{IMAGE_REPOSITORY}"')
        return name

    @property
    def codename(self) -> str:
        return DEBIANS.get(self.os or "", self.debian)

    @property
    def series(self) -> str | None:
        """`X.0` has long-term support, and `X.x` is every other release of X."""
        if self.version is None:
            return None
        major, minor = self.version.split(".")[:2]
        return f"{major}.{'0' if minor == '0' else 'x'}"

    def clash_with_a_site(self) -> str | None:
        """The first key that would have to replace the site's own names and roles."""
        wanted = {
            "managers": self.managers > 1,
            "schedd_failover": self.schedd_failover,
            "flocking": self.flocking,
        }
        return next((key for key in wanted if wanted[key]), None)

    def accepts(self, release: str) -> bool:
        """Whether `version` means this release."""
        if self.version != self.series:
            return release == self.version
        return self.version is None or self.model_copy(update={"version": release}).series == self.series
