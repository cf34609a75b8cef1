"""The pool as its submitting user sees it. A failed query raises; it is never an empty answer."""

import re
from collections.abc import Sequence

from chaos.condor.classads import batch_name, quote
from chaos.hosts.base import CALL_SECONDS
from chaos.hosts.linux import LinuxHost
from chaos.logs.secrets import redact, redact_text
from chaos.model.errors import PoolError
from chaos.model.job_id import SCHEDD
from chaos.model.snapshot import Ad, JobStatus
from chaos.transports.base import Result, StreamingTransport

_SUBMIT_SECONDS = 300
_MODULES = [f"chaos.condor.remote.{name}" for name in ("queries", "jobs", "expressions")]
# Named one by one, because whole ads hold claim ids.
_JOB = """ClusterId ProcId Owner JobStatus JobUniverse ChaosGated DAGManJobId DAGNodeName
    RemoteHost RemoteHosts LastRemoteHost HoldReason HoldReasonCode LastJobLeaseRenewal JobLeaseDuration
    EnteredCurrentStatus QDate NumJobStarts NumShadowStarts ExitCode ExitBySignal ExitSignal
    JobCurrentStartDate LastRejMatchReason TransferringInput TransferringOutput
    JobSuccessExitCode DAGManNodesLog LeaveJobInQueue TotalSubmitProcs Iwd CheckpointNumber
    JobLastCheckpointTime""".split()  # noqa: SIM905
_ACCOUNTING = """CompletionDate JobStartDate RemoteWallClockTime CommittedTime
    CumulativeSuspensionTime CommittedSuspensionTime TotalSuspensions ActivationDuration
    ActivationExecutionDuration ActivationSetupDuration ActivationTeardownDuration NumJobReconnects
    NumJobCompletions RemoteUserCpu RemoteSysCpu RemoveReason""".split()  # noqa: SIM905
_SLOT = """Name Machine State Activity Cpus Memory PartitionableSlot DynamicSlot JobId RemoteOwner
    RemoteUser ClientMachine Draining DaemonStartTime OpSys GPUs AssignedGPUs""".split()  # noqa: SIM905
_RULE = re.compile(
    r"to commit(.*?ERROR: |.*?SCHEDD:\d+:| transaction: )(?P<reason>.+?)"
    r"( (ERROR: condor_submit|Submitting job|-{5}).*)?$"
)


def _redacted(ad: Ad) -> Ad:
    """A reason may quote a URL with its password."""
    return {**ad, **{key: redact_text(str(ad[key])) for key in ("HoldReason", "RemoveReason") if key in ad}}


class Rejected(PoolError):
    """HTCondor refused a submit description or a DAG."""


class AgainstTheRules(Rejected):
    """It is well formed, and a submit requirement or a transform of the schedd's refused it."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


def _refusal(who: str, file: str, words: bytes) -> PoolError:
    """The tools and each release of the bindings have their own words."""
    said = " ".join(redact(words).decode().split())[:800]
    message = f"{who} refused {file}: {said}"
    if re.search(r"(Failed|Unable) to (connect|locate)|Can't find address|SECMAN|CEDAR", said):
        return PoolError(message)
    # A submit requirement fails the commit, and gives its reason. Without one, the schedd was lost.
    if rule := _RULE.search(said):
        return AgainstTheRules(message, rule["reason"])
    return PoolError(message) if re.search(r"(Failed|Unable) to commit", said) else Rejected(message)


class AccessPoint:
    def __init__(
        self,
        transport: StreamingTransport,
        owner: str,
        tag: str,
        *,
        spares: Sequence[StreamingTransport] = (),
        flocks_to: Sequence[str] = (),
    ) -> None:
        """`spares` are the nodes that may take its schedd over, and `flocks_to` other pools' managers."""
        # An agent of its own, because a query to a frozen schedd blocks every thread of its process.
        self.logins = {one.name: LinuxHost(one, user=owner, modules=_MODULES) for one in (transport, *spares)}
        self.name = self._node = transport.name
        self.flocks_to = list(flocks_to)
        self.owner = owner
        self._numbers: dict[str, float | None] = {}
        self.ours = (
            f"Owner =?= {quote(owner)} && "
            f"(ChaosTag =?= {quote(tag)} || JobBatchName =?= {quote(batch_name(tag))})"
        )

    @property
    def host(self) -> LinuxHost:
        """On the node that runs the schedd now."""
        return self.logins[self._node]

    def move_to(self, node: str) -> None:
        self._node = node

    @property
    def members(self) -> Sequence["AccessPoint"]:
        """One for each schedd that it speaks for."""
        return (self,)

    def holding(self, jobs: Sequence[str]) -> Sequence["AccessPoint"]:
        """The members that may have these jobs."""
        return self.members

    def queue(self, constraint: str | None = None) -> tuple[Ad, ...]:
        return self._jobs("queue", constraint or self.ours, _JOB)

    def history(self) -> tuple[Ad, ...]:
        return self._jobs("history", self.ours, _JOB + _ACCOUNTING)

    def _jobs(self, source: str, constraint: str, attributes: Sequence[str]) -> tuple[Ad, ...]:
        ads = self.host.ask(source, constraint=constraint, attributes=attributes)
        return tuple({**_redacted(ad), SCHEDD: self.name} for ad in ads)

    def slots(self, machines: Sequence[str], *, direct: bool = False) -> tuple[Ad, ...]:
        """`direct` asks each startd that the collector lists, since the collector's ads may be stale."""
        constraint = f"member(Machine, {{{', '.join(map(quote, machines))}}})"
        query = {"constraint": constraint, "attributes": _SLOT, "direct": direct, "flocks_to": self.flocks_to}
        return tuple(self.host.ask("slots", **query))

    def matches(self, job: str, machines: Sequence[str]) -> tuple[Ad, ...]:
        """For each slot: `Machine`, `Start` as written, whether it `Takes` the job and `Suits` it."""
        slots = f"member(Machine, {{{', '.join(map(quote, machines))}}})"
        return tuple(
            self.host.ask("matches", job=self.among([job]), constraint=slots, flocks_to=self.flocks_to)
        )

    def number(self, expression: str) -> float | None:
        """The value of a ClassAd expression, if it is a number. Asked once, since the node may go down."""
        if expression not in self._numbers:
            self._numbers[expression] = self.host.ask("number", expression=expression)
        return self._numbers[expression]

    def tool(self, argv: Sequence[str], *, cwd: str | None = None, timeout: float = CALL_SECONDS) -> Result:
        told = self.host.call(
            "run", {"argv": list(argv), "seconds": timeout, "cwd": cwd}, timeout=timeout + 5
        )
        return Result(told["status"], told["stdout"].encode(), told["stderr"].encode())

    def act(self, tool: str, jobs: Sequence[str]) -> Result:
        """A fault: run `condor_hold` or the like on jobs, or on whole clusters, if they are ours."""
        return self.tool([tool, "-constraint", self.among(jobs)])

    def release(self, jobs: Sequence[str]) -> None:
        self.host.ask("act", action="Release", constraint=self.among(jobs))

    def resume(self, jobs: Sequence[str]) -> None:
        self.host.ask("act", action="Continue", constraint=self.among(jobs))

    def remove_all(self, *, force: bool = False) -> None:
        """`force` forgets jobs that are already removed, without waiting for their slots."""
        self.host.ask("act", action="RemoveX" if force else "Remove", constraint=self.ours)

    def fetch(self, jobs: Sequence[str]) -> None:
        """Brings the output of spooled jobs to the folder that they were submitted from."""
        argv = ["condor_transfer_data", "-constraint", self.among(jobs)]
        self.tool(argv, timeout=_SUBMIT_SECONDS).check(self.host.name, argv[0])

    def let_go(self, jobs: Sequence[str]) -> None:
        """Completed jobs that asked to stay in the queue leave it when the schedd next evaluates policy."""
        completed = f"{self.among(jobs)} && JobStatus == {JobStatus.COMPLETED:d}"
        self.host.ask("edit", constraint=completed, attribute="LeaveJobInQueue", value="false")

    def among(self, jobs: Sequence[str]) -> str:
        ids = [[int(part) for part in job.split(".")] for job in jobs]
        tests = [f"ClusterId == {id_[0]}" + (f" && ProcId == {id_[1]}" if id_[1:] else "") for id_ in ids]
        return f"{self.ours} && ({' || '.join(tests) or 'false'})"

    def submit_built_in(self, folder: str, file: str) -> tuple[int, int]:
        """One of the harness's own descriptions. Returns its cluster and its number of jobs."""
        told = self.host.call("submit", {"folder": folder, "file": file}, timeout=_SUBMIT_SECONDS)
        if "refused" in told:
            raise _refusal("HTCondor", file, told["refused"].encode())
        return told["cluster"], told["jobs"]

    def submit(self, folder: str, file: str, append: Sequence[str] = ()) -> tuple[int, int]:
        """Returns the first cluster and the number of jobs in all."""
        clusters = self.submit_file(folder, file, append)
        return clusters[0][0], sum(jobs for _, jobs in clusters)

    def submit_file(
        self, folder: str, file: str, append: Sequence[str] = (), *, spool: bool = False
    ) -> tuple[tuple[int, int], ...]:
        """With `condor_submit`, as its author would. Returns each cluster with its number of jobs."""
        options = [word for command in append for word in ("-append", command)]
        said = self._accepted(["condor_submit", *["-spool"] * spool, *options, f"./{file}"], folder)
        clusters = re.findall(r"(\d+) job\(s\) submitted to cluster (\d+)", said)
        if not clusters:
            raise Rejected(f"{file} queued no job: {said.strip()[-400:]}")
        return tuple((int(cluster), int(count)) for count, cluster in clusters)

    def submit_dag(self, folder: str, file: str, tag: str, append: Sequence[str] = ()) -> int:
        # DAGMan inherits these settings and hands them on, so they mark every job at any depth.
        # The list is spelled out, because the tools hang on a variable that refers to its own setting.
        listed = self.tool(["condor_config_val", "SYSTEM_SUBMIT_ATTRS"]).text.strip()
        marks = [f"_CONDOR_SYSTEM_SUBMIT_ATTRS={listed} ChaosTag", f"_CONDOR_ChaosTag={quote(tag)}"]
        options = [word for command in append for word in ("-append", command)]
        argv = ["condor_submit_dag", "-batch-name", batch_name(tag), *options, f"./{file}"]
        said = self._accepted(argv, folder, marks)
        if not (match := re.search(r"submitted to cluster (\d+)", said)):
            raise Rejected(f"{file} queued no job: {said.strip()[-400:]}")
        return int(match[1])

    def _accepted(self, argv: list[str], folder: str, environment: Sequence[str] = ()) -> str:
        result = self.tool(["env", *environment, *argv], cwd=folder, timeout=_SUBMIT_SECONDS)
        if result.status != 0:
            raise _refusal(argv[0], argv[-1][2:], result.stderr + result.stdout)
        return result.text
