"""Whether something that a snapshot shows belongs to this case's jobs."""

import re

from chaos.model.case import NodeRecord
from chaos.model.evidence import Evidence
from chaos.model.job_id import cluster_of
from chaos.model.snapshot import Ad, Process, Scratch

SERVANTS = ("condor_starter", "condor_shadow", "condor_dagman")
"""Each serves one job."""
SYSTEM_ACCOUNTS = ("root", "condor")
AGENT = "chaos_agent"


class Ownership:
    """In a pool of the harness's own, all that is new is ours. In a shared one, only what names our jobs."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._case = evidence, evidence.case
        self._clusters = {ad["ClusterId"] for ad in evidence.job_history or ()}

    def process(self, node: NodeRecord, process: Process, *, is_new: bool) -> bool:
        if process.tag is not None:
            return process.tag == self._case.tag
        run_account = is_new and bool(re.fullmatch(node.run_accounts, process.user))
        if self._case.shared:
            # A run account's new process is ours only if nobody else has used the node.
            alone = run_account and node.run_accounts != "nobody" and not self.others_accounts(node)
            return cluster_of(process.job) in self._clusters or alone
        if process.name in SERVANTS or (is_new and process.job is not None):
            return True
        if node.os == "windows":
            return run_account
        return is_new and process.user not in SYSTEM_ACCOUNTS and process.name != AGENT

    def scratch(self, entry: Scratch, *, is_new: bool) -> bool:
        if entry.tag is not None:
            return entry.tag == self._case.tag
        return cluster_of(entry.job) in self._clusters if self._case.shared else is_new

    def slot(self, slot: Ad) -> bool:
        if not self._case.shared:
            return True
        if re.fullmatch(r"\d+\.\d+", job := str(slot.get("JobId", ""))):
            return cluster_of(job) in self._clusters
        user = str(slot.get("RemoteOwner") or slot.get("RemoteUser") or "").partition("@")[0]
        parallel = any(submission.kind == "parallel" for submission in self._case.submissions)
        return user == self._case.owner or (parallel and user == "DedicatedScheduler")

    def others_accounts(self, node: NodeRecord) -> set[str]:
        """The accounts that other people's jobs were seen to run as."""
        snapshots = (self._evidence.before, self._evidence.after)
        states = (one.nodes[node.name] for one in snapshots if one and node.name in one.nodes)
        return {process.user for state in states for process in state.processes or () if process.tag == ""}
