"""The [kubernetes] table of a pool file. docs/reference/pool-file.md describes every key."""

import re
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from chaos.pool.tables import Table

_NAME = (r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", "a name of small letters, digits and hyphens")
_REGISTRY = (
    r"([\w-]+(\.[\w-]+)+(:\d+)?|[\w-]+:\d+|localhost)(/[a-z0-9][a-z0-9._-]*)*",
    'a registry\'s host and any path, with no https://, such as "registry.example.org/team"',
)
_CPU = (r"[1-9]\d{0,5}m|[1-9]\d{0,2}", 'cores in quotes, such as "1" or "100m"')
_MEMORY = (r"[1-9]\d{0,5}[MG]i?", 'a size in quotes, such as "256Mi"')
_FORMS = {
    "namespace": (r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", _NAME[1]),
    **dict.fromkeys(("pull_secret", "storage_class"), _NAME),
    **dict.fromkeys(("registry", "push_to"), _REGISTRY),
    **dict.fromkeys(("cpu_request", "cpu_limit"), _CPU),
    **dict.fromkeys(("memory_request", "memory_limit"), _MEMORY),
}


class KubernetesSpec(Table):
    """A file may leave the first three to one that it extends, or that extends it."""

    context: str = ""
    namespace: str = ""
    registry: str = ""
    kubeconfig: str = ""
    push_to: str = ""
    pull_secret: str = ""
    storage_class: str = ""
    cpu_request: str = "100m"
    memory_request: str = "256Mi"
    cpu_limit: str = ""
    memory_limit: str = ""
    expires_after: Annotated[int, Field(ge=30, le=86400)] = 600
    patience: Annotated[int, Field(ge=1, le=86400)] = 600

    @field_validator(*_FORMS, mode="before")
    @classmethod
    def _in_its_form(cls, value: Any, info: ValidationInfo) -> Any:
        pattern, wanted = _FORMS[str(info.field_name)]
        if not (isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII)):
            raise ValueError(f"should be {wanted}")
        return value

    @property
    def lacking(self) -> list[str]:
        return [key for key in ("context", "namespace", "registry") if not getattr(self, key)]

    @property
    def resources(self) -> dict[str, dict[str, str]]:
        """Of each pod."""
        limits = {"cpu": self.cpu_limit, "memory": self.memory_limit}
        return {
            "requests": {"cpu": self.cpu_request, "memory": self.memory_request},
            "limits": {name: amount for name, amount in limits.items() if amount},
        }
