"""What a case submits."""

from chaos.workloads.dag import Dag
from chaos.workloads.own import DagFile, SubmitFile
from chaos.workloads.parallel import Parallel
from chaos.workloads.transfers import Spooled, UrlInput
from chaos.workloads.vanilla import Vanilla

__all__ = [
    "Dag",
    "DagFile",
    "Parallel",
    "Spooled",
    "SubmitFile",
    "UrlInput",
    "Vanilla",
]
