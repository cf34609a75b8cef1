"""What a case submits."""

from chaos.workloads.apptainer import Apptainer
from chaos.workloads.checkpointing import Checkpointing
from chaos.workloads.dag import Dag
from chaos.workloads.gpu import Gpu
from chaos.workloads.mpi import Mpi
from chaos.workloads.own import DagFile, SubmitFile
from chaos.workloads.parallel import Parallel
from chaos.workloads.stream import Stream
from chaos.workloads.transfers import Spooled, UrlInput
from chaos.workloads.vanilla import Vanilla

__all__ = [
    "Apptainer",
    "Checkpointing",
    "Dag",
    "DagFile",
    "Gpu",
    "Mpi",
    "Parallel",
    "Spooled",
    "Stream",
    "SubmitFile",
    "UrlInput",
    "Vanilla",
]
