"""A job's id. Each schedd counts its own clusters, so the id is whole only with its schedd."""

from collections.abc import Mapping
from typing import Any, NamedTuple

SCHEDD = "Schedd"
"""The attribute that the harness adds to each job ad: the name of the access point that it came from."""


class JobId(NamedTuple):
    cluster: int
    proc: int = 0
    schedd: str = ""

    @classmethod
    def parse(cls, text: str, schedd: str = "") -> "JobId":
        """From `cluster.proc`, or a cluster alone."""
        cluster, _, proc = text.partition(".")
        return cls(int(cluster), int(proc or 0), schedd)

    @classmethod
    def of(cls, ad: Mapping[str, Any], schedd: str = "") -> "JobId":
        return cls(ad["ClusterId"], ad["ProcId"], ad.get(SCHEDD, schedd))

    def __str__(self) -> str:
        """As HTCondor's tools and logs write it."""
        return f"{self.cluster}.{self.proc}"


def cluster_of(job: str | None) -> int | None:
    return JobId.parse(job).cluster if job else None
