"""The keys of a pool file that mean the same to every provider."""

from abc import abstractmethod
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PrivateAttr, WrapValidator

from chaos.pool import pace

POOL_FORMAT = 1
MAX_CLOCK = pace.MAX_CLOCK


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class ByRole(Table):
    all: str = ""
    manager: str = ""
    submit: str = ""
    execute: str = ""

    def of(self, role: str) -> list[str]:
        return [text for text in (self.all, getattr(self, role)) if text]


class Shape(Table):
    """The nodes of a pool that the harness makes."""

    execute_nodes: Annotated[int, Field(ge=1, le=200)] = 2
    cpus: Annotated[int, Field(ge=1, le=64)] = 4
    slots: Literal["auto", "partitionable", "static"] = "auto"
    run_accounts: bool = True
    fsync: bool = False
    shared_file_system: bool = False


class BaseSpec(Table):
    format: Annotated[int, Field(ge=1)] = POOL_FORMAT
    name: str = ""
    description: str = ""
    timers: Literal["short", "stock"] = "short"
    clock: Annotated[
        int, Field(ge=1, le=MAX_CLOCK), WrapValidator(pace.from_file), PlainSerializer(pace.for_file)
    ] = 1
    """A rate, or a `pace.Jump`, which counts as the rate to fall back on."""
    config: ByRole = ByRole()
    config_dirs: ByRole = ByRole()
    site: str = ""
    _candidate: bool = PrivateAttr(False)
    _source: str = PrivateAttr("")

    @property
    def source(self) -> str:
        """A built-in pool's name, or the file's whole path."""
        return self._source or self.name

    @property
    def is_candidate(self) -> bool:
        """It is what an upgrade leads to, so a site that it can't read is a finding and not bad input."""
        return self._candidate

    def as_candidate(self) -> Self:
        copy = self.model_copy()
        copy._candidate = True
        return copy

    @property
    @abstractmethod
    def shape(self) -> Shape: ...
