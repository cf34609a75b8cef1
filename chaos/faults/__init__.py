"""What can be broken. docs/faults.md describes each."""

from chaos.faults.base import Fault, Target
from chaos.faults.children import CrashChild, CrashJob
from chaos.faults.daemon import CrashDaemon, FreezeDaemon, KeepDown, KillDaemon, RestartDaemon
from chaos.faults.disk import FillDisk, LeaveHistoryDraft, UnwritableLog
from chaos.faults.job import Drain, Hold, Remove, Suspend, Vacate
from chaos.faults.network import LimitBandwidth, PacketLoss, Partition
from chaos.faults.node import KillNode, PauseNode, RestartNode, StopNode
from chaos.faults.reconfigure import Reconfigure, SuspendByPolicy
from chaos.faults.windows import BlockPorts, HoldProfile, Reboot, RestartService
from chaos.hosts.base import Undo
from chaos.model.traits import Trait
from chaos.pool.capabilities import Capability

__all__ = [
    "BlockPorts",
    "Capability",
    "CrashChild",
    "CrashDaemon",
    "CrashJob",
    "Drain",
    "Fault",
    "FillDisk",
    "FreezeDaemon",
    "Hold",
    "HoldProfile",
    "KeepDown",
    "KillDaemon",
    "KillNode",
    "LeaveHistoryDraft",
    "LimitBandwidth",
    "PacketLoss",
    "Partition",
    "PauseNode",
    "Reboot",
    "Reconfigure",
    "Remove",
    "RestartDaemon",
    "RestartNode",
    "RestartService",
    "StopNode",
    "Suspend",
    "SuspendByPolicy",
    "Target",
    "Trait",
    "Undo",
    "UnwritableLog",
    "Vacate",
]
