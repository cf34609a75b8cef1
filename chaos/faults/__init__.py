"""What can be broken. docs/reference/api.md describes each."""

import sys
from typing import Any

from chaos.faults.base import Fault, Target
from chaos.faults.black_hole import BlackHole
from chaos.faults.children import CrashChild, CrashJob
from chaos.faults.crash_point import CrashAt
from chaos.faults.daemon import CrashDaemon, FreezeDaemon, KeepDown, KillDaemon, RestartDaemon
from chaos.faults.dag import HoldDag, KillScript, RemoveDag
from chaos.faults.disk import FillDisk, LeaveHistoryDraft, UnwritableLog
from chaos.faults.files import FileError, FileHang
from chaos.faults.job import Drain, Hold, Remove, Suspend, Vacate
from chaos.faults.links import Delay, ResetConnections
from chaos.faults.memory import DaemonOutOfMemory, JobOutOfMemory
from chaos.faults.names import BreakDns
from chaos.faults.network import LimitBandwidth, PacketLoss, Partition
from chaos.faults.node import KillNode, PauseNode, RestartNode, StopNode
from chaos.faults.pods import DeletePod, EvictPod, ScaleExecute
from chaos.faults.power_cut import CutPower
from chaos.faults.reconfigure import Reconfigure, SuspendByPolicy
from chaos.faults.skew import SkewClock
from chaos.faults.stopping import CutStopShort
from chaos.faults.windows import BlockPorts, HoldProfile, Reboot, RestartService
from chaos.hosts.base import Undo
from chaos.model import plugins
from chaos.model.excuses import Effect, Excuse
from chaos.model.traits import Trait
from chaos.pool.capabilities import Capability

__all__ = [
    "BlackHole",
    "BlockPorts",
    "BreakDns",
    "Capability",
    "CrashAt",
    "CrashChild",
    "CrashDaemon",
    "CrashJob",
    "CutPower",
    "CutStopShort",
    "DaemonOutOfMemory",
    "Delay",
    "DeletePod",
    "Drain",
    "Effect",
    "EvictPod",
    "Excuse",
    "Fault",
    "FileError",
    "FileHang",
    "FillDisk",
    "FreezeDaemon",
    "Hold",
    "HoldDag",
    "HoldProfile",
    "JobOutOfMemory",
    "KeepDown",
    "KillDaemon",
    "KillNode",
    "KillScript",
    "LeaveHistoryDraft",
    "LimitBandwidth",
    "PacketLoss",
    "Partition",
    "PauseNode",
    "Reboot",
    "Reconfigure",
    "Remove",
    "RemoveDag",
    "ResetConnections",
    "RestartDaemon",
    "RestartNode",
    "RestartService",
    "ScaleExecute",
    "SkewClock",
    "StopNode",
    "Suspend",
    "SuspendByPolicy",
    "Target",
    "Trait",
    "Undo",
    "UnwritableLog",
    "Vacate",
]


def __getattr__(name: str) -> Any:
    """The fault of that name that an installed package offers."""
    if name.startswith("_") or name not in plugins.names(plugins.FAULTS):
        raise AttributeError(
            f"module 'chaos.faults' has no attribute '{name}'", name=name, obj=sys.modules[__name__]
        )
    return plugins.load(plugins.FAULTS, name)
