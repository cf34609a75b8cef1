"""The [docker] table of a pool file. docs/pools.md describes every key."""

from typing import Annotated

from pydantic import Field

from chaos.pool.tables import Shape


class DockerSpec(Shape):
    debian: Annotated[str, Field(pattern=r"^[a-z]+$")] = "trixie"
    image: Annotated[str, Field(pattern=r"^\w[\w./:@-]*$")] | None = None
    packages: list[str] = Field(default=[])
