"""The messages of HTCondor's daemons that mean trouble. The first entry that matches a line decides.

Groups in a pattern say whom the line is about: `daemon`, `pid`, `signal`, `status` (as `wait` gives it),
`job`, and `detail`, which keeps different messages from being folded together.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from chaos.model.findings import Severity

ERROR, WARNING, NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE


@dataclass(frozen=True)
class Entry:
    code: str
    severity: Severity
    what: str
    """Completes a sentence that starts with the daemon's name."""
    advice: str
    patterns: tuple[tuple[str, str], ...] = ()
    """A fixed string that is quick to find, and a regular expression for lines that have it, or ''."""
    check: str = "daemons"
    timing: bool = True
    death: bool = False
    """Each line is one abnormal end of a daemon."""
    about: str = ""
    """The daemon that the line is about, where that is not its writer."""

    @cached_property
    def matchers(self) -> tuple[tuple[bytes, re.Pattern[bytes]], ...]:
        return tuple(
            (needle.encode(), re.compile((pattern or re.escape(needle)).encode()))
            for needle, pattern in self.patterns
        )


def _any(*needles: str) -> tuple[tuple[str, str], ...]:
    return tuple((needle, "") for needle in needles)


def _except(message: str, file: str = "") -> tuple[str, str]:
    return 'ERROR "', rf'ERROR "(?P<detail>{message}) ?" at line \d+ in file {file}'


_PID = r"(?P<pid>\d{1,10})"
_SIGNAL = r"(?:signal (?P<signal>\d{1,3}))?"
_CHILD = rf"The (?P<daemon>[\w.]{{1,64}}) \(pid {_PID}\) "
_REST = r".{0,2000}?"
_ENDED_ON_WINDOWS = r"3|-\d{1,10}|\d{4,10}"
"""Windows has no signals. abort() gives 3, and a kill or a fatal error a status that no starter chooses."""
_PEER_GONE = (
    "Can no longer talk to condor_starter|Could not initiate file transfer|Failed to transfer files"
    "|Input File transfer stalled|Can't connect to schedd|Can't send (?:cluster|ClaimId|EOM)"
    "|Failed to get (?:number of|job classad)|Problem getting resource|Failed to connect to schedd"
    "|Lost connection to|Failed to read job ad|FAILED TO SEND INITIAL KEEP ALIVE"
)

# ruff: noqa: E501
# fmt: off
CATALOGUE = (
    Entry("lost_peer", NOTE, "gave up on a peer that had gone",
          "The other end of a job's connection went away, and the job is tried again. If nothing was "
          "restarted, look at the network and at the peer's log.",
          (_except(f"(?:{_PEER_GONE}){_REST}"),
           _except(rf"Assertion ERROR on \( ?(?:result|syscall_sock->){_REST}", r"\S*NT(?:receivers|senders)"))),
    Entry("starter_error", WARNING, "passed on an error from the execute node",
          "The starter couldn't run the job. Its StarterLog has the cause.",
          (_except(f"Error from {_REST}"),)),
    Entry("wrapper_missing", ERROR, "can't run USER_JOB_WRAPPER",
          "No job can start on this node. Put the file there and make it executable, or unset the setting.",
          (("Cannot find/execute USER_JOB_WRAPPER", r"(?P<detail>Cannot find/execute USER_JOB_WRAPPER.{0,400})"),),
          timing=False),
    Entry("program_missing", WARNING, "can't find a program that it is to run",
          "A cron job, a hook or a job names a file that isn't on this node, or that it may not run.",
          (("Cannot access specified executable", r"Cannot access specified executable (?P<detail>.{0,400})"),),
          timing=False),
    Entry("job_start_failed", NOTE, "couldn't start its job",
          "The lines before this one say why. The job is held, or tried again.",
          _any("Failed to start job, exiting")),
    Entry("parallel_shadow_assertion", ERROR, "failed an assertion on losing the starter of a rank",
          "A bug in HTCondor: a parallel job's shadow can't reconnect to one rank, so even a brief network "
          "outage restarts the whole job.",
          (("nextResourceToStart", r"Assertion ERROR on \( ?nextResourceToStart == numNodes"),), death=True),
    Entry("reconnect_refused", ERROR, "found its starter, which didn't know its security session",
          "It tries until the lease ends, and then the job starts again. For parallel jobs, set "
          "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION = false.",
          (("Attempt to reconnect failed", r"Attempt to reconnect failed: .{0,200}Server rejected our session id"),),
          timing=False),
    Entry("assertion", ERROR, "failed an assertion",
          "This is a bug in HTCondor. Keep the log and any core file, and report it with the version.",
          (("Assertion ERROR on", r'Assertion ERROR on (?P<detail>\([^"]{0,300})(?<! )'),),
          timing=False, death=True),
    Entry("job_queue_corrupt", ERROR, "can't read its job queue",
          "job_queue.log is damaged before its end. Stop the schedd, copy SPOOL, and restore or cut the file.",
          _any("occurred inside closed transaction, recovery failed", "is corrupt and needs to be cleaned"),
          timing=False),
    Entry("job_queue_cut_short", ERROR, "rewrote its job queue on a full disk",
          "It may have replaced job_queue.log with a copy that lacks jobs. Compare condor_q with the event "
          "logs, and keep the schedd off while SPOOL is full.",
          (("fflush of ", r"fflush of \S*job_queue\S*\.tmp failed"),), timing=False),
    Entry("job_queue_write_failed", ERROR, "couldn't write its job queue",
          "SPOOL is probably full or failing. Free space there; the daemon exits until it can write.",
          (("failed, errno", r"\b(?:write to|flush to|f(?:data)?sync of) \S*(?:job_queue|[Aa]ccountant)\S* failed"),
           _except(rf"(?:write to|flush to|f(?:data)?sync of) \S+ failed{_REST}"),
           *_any("Failed to rotate ClassAd log")), timing=False),
    Entry("procd_died", ERROR, "died",
          "A new procd knows none of the running jobs, so they can't be suspended, measured or killed. "
          "Read ProcLog, and look for job processes that outlive their jobs.",
          (("exited unexpectedly", rf"procd \(pid = {_PID}\) exited unexpectedly(?: with status (?P<status>\d{{1,9}}))?"),),
          about="procd"),
    Entry("procd_failed", ERROR, "lost its procd",
          "Without a procd it can't track processes. Read ProcLog, and check that no two daemons start a "
          "procd at the same PROCD_ADDRESS.",
          _any("ProcD has failed", "unable to restart the ProcD", "unable to spawn the ProcD")),
    Entry("procd_register_failed", ERROR, "couldn't register a process with the procd",
          "It reached a procd that isn't its own. Let the master run one procd for all daemons, or give "
          "each startd its own PROCD_ADDRESS.",
          _any("error registering process family with procd", "failed to register the job with the ProcD",
               "ProcD: ERROR: The given PID is not part of the family tree"), timing=False),
    Entry("procd_family_lost", ERROR, "can't control its job's processes",
          "The procd no longer knows the job, which may stay stopped or outlive its removal. End the "
          "starter and the job's processes by hand, then restart HTCondor on the node.",
          (*_any("error getting family usage", "error continuing family", "error suspending family",
                 "::suspend_family error", "::continue_family error", "continue_family cgroup not found"),
           ("from ProcD: ERROR: No family", r'(?<!"unregister_family") operation from ProcD: ERROR: No family')),
          timing=False),
    Entry("procd_error", ERROR, "got an error from the procd",
          "Processes may go untracked. ProcLog has the procd's side.",
          (("from ProcD: ERROR:", r'(?<!"unregister_family") operation from ProcD: ERROR:'),)),
    Entry("minor_event_not_written", WARNING, "couldn't write an event about a reconnection",
          "Nothing waits for these events. A parallel job's shadow can't compose them when it doesn't know "
          "the slot's name.",
          (("formatBody() called without", r"Job(?:Disconnected|Reconnected|ReconnectFailed)Event::formatBody"),
           ("Unable to log ULOG_JOB_", r"Unable to log ULOG_JOB_(?:DIS|RE)CONNECT")), timing=False),
    Entry("event_not_written", ERROR, "couldn't write a job event",
          "The event is lost, and DAGMan or condor_wait may wait for it for ever. Check the event log's "
          "permissions, free space and file server.",
          (*_any("Unable to log ULOG_", "user doWriteEvent() failed on normal log",
                 "WriteUserLog::initialize: failed to open file", "Failed to initialize user log"),
           ("event to the user log", r"Failed to write \w+ event to the user log")), timing=False),
    Entry("global_event_not_written", ERROR, "couldn't write to the global event log",
          "EVENT_LOG has a gap. Check its permissions and free space.",
          _any("The global event log will be missing an event"), timing=False),
    Entry("out_of_descriptors", ERROR, "ran out of file descriptors",
          "Raise MAX_FILE_DESCRIPTORS, and look for a leak if the load is ordinary.",
          _any("PANIC -- OUT OF FILE DESCRIPTORS")),
    Entry("dag_bad_event", ERROR, "met events in an order that it can't accept",
          "A node's job ran after its end, or two DAGs share one log. Check the nodes.log, then submit the "
          "rescue DAG.",
          _any("ERROR: aborting DAG because of bad event", "Error checking HTCondor job events:",
               "Error checking Condor job events:"), check="dag", timing=False),
    Entry("dag_lost_track", ERROR, "lost track of a node",
          "The node's job left the queue with no end event. Find why the nodes.log missed it, then submit "
          "the rescue DAG.",
          (("DAGMan lost track of node", r"ERROR: DAGMan lost track of node"),
           *_any("ERROR: DAGMan FINAL node has terminated but")), check="dag"),
    Entry("dag_log_damaged", ERROR, "can't read its nodes.log",
          "The file was cut, overwritten or torn. Keep it on a local disk that has room, and submit the "
          "rescue DAG.",
          _any("ERROR: failure to read job log", "has shrunk, probably due to being overwritten"),
          check="dag", timing=False),
    Entry("dag_out_of_order", ERROR, "saw a node submitted that it didn't expect",
          "A node started before its parents ended, or two DAGMans share one log. Check for a second copy.",
          _any("DAG semantics violated!", "DAGMAN_ABORT_ON_SCARY_SUBMIT to false"), check="dag", timing=False),
    Entry("dag_nodes_unknown", ERROR, "can't tell which nodes the jobs in its log belong to",
          "It runs those nodes again. A newer HTCondor wrote the log: let DAGs finish before a downgrade.",
          _any("'DAG Node:' not found in submit event notes"), check="dag", timing=False),
    Entry("exception", ERROR, "stopped on a fatal error",
          "The message names the cause. If it isn't the configuration or a full disk, report it.",
          (_except(_REST),), death=True),
    Entry("crash", ERROR, "crashed",
          "This is a bug in HTCondor, unless someone sent the signal. Keep the stack dump and any core "
          "file, and report it with the version.",
          (("Stack dump for process", rf"Stack dump for process {_PID}(?: at timestamp (?P<epoch>\d{{1,10}}))?"),
           ("Caught signal", r"Caught signal (?P<signal>\d{1,3}): si_code="),
           *_any("Intercepting an unhandled exception."),
           ("Exception code: ", r"^Exception code: [0-9A-F]{8}\b")), death=True),
    Entry("log_write_failed", ERROR, "couldn't write its log",
          "A daemon that can't log exits with status 44. Free space in LOG, or fix its permissions.",
          (("dprintf() had a fatal error", rf"dprintf\(\) had a fatal error in pid {_PID}"),
           ("had fatal error writing", r"(?:ERROR: (?P<daemon>\w+) )?had fatal error writing (?:to )?its log"),
           ("exited with status 44", _CHILD + r"exited with status 44\b")), timing=False),
    Entry("daemon_hung", ERROR, "stopped responding and was killed",
          "It was blocked or starved for longer than NOT_RESPONDING_TIMEOUT. Look for a slow disk, name "
          "server or peer at the end of its log.",
          (("no longer responding", f"(?:{_CHILD})?was killed because it was no longer responding"),), death=True),
    Entry("child_hung", ERROR, "killed a child that had hung",
          "The child sent no keep-alive in time. The end of its own log shows where it was stuck.",
          (("appears hung! Killing it hard", rf"(?:pid {_PID} )?appears hung! Killing it hard"),)),
    Entry("starter_slow_to_stop", WARNING, "didn't stop its job in time, so the startd killed both",
          "It was busy or blocked for KILLING_TIMEOUT, and had no chance to clean up. The end of its "
          "StarterLog shows what it was waiting for.",
          (("request to hardkill", rf"starter \(pid {_PID}\) is not responding to the request to hardkill"),),
          about="starter"),
    Entry("daemon_killed", ERROR, "died of a signal",
          "For signal 9, look for the out-of-memory killer in the kernel's log. For others, its own log "
          "should have a stack dump.",
          (("died due to", _CHILD + f"died due to {_SIGNAL}"),), death=True),
    Entry("daemon_retired", WARNING, "exited and asked not to be restarted",
          "Status 99 is deliberate, as after DAEMON_SHUTDOWN. Start it with condor_on if it is wanted.",
          (("exited with status 99", _CHILD + r"exited with status 99\b"),)),
    Entry("daemon_exit", ERROR, "exited with an error",
          "The last lines of its own log say why; status 4 follows a line that starts with ERROR.",
          ((") exited with status", _CHILD + r"exited with (?P<detail>status -?[1-9]\d{0,10})"),), death=True),
    Entry("shadow_killed", ERROR, "died of a signal",
          "Its job loses its work and starts again. Look for a stack dump in ShadowLog, and for the "
          "out-of-memory killer.",
          (("died with", rf"Shadow pid {_PID}(?: for job (?P<job>\d+\.\d+))? died with {_SIGNAL}"),), about="shadow"),
    Entry("starter_killed", ERROR, "died of a signal",
          "Its job starts again, and may leave processes or a profile behind. Look for a stack dump in "
          "its StarterLog.",
          (("died on signal", rf"Starter pid {_PID} died on {_SIGNAL}"),
           ("Starter pid ", rf"Starter pid {_PID} exited with (?P<detail>status (?:{_ENDED_ON_WINDOWS}))\b")),
          about="starter"),
    Entry("shadow_exception", NOTE, "ended with an exception",
          "ShadowLog has the cause, which is often just a lost starter. The job is tried again.",
          _any("exited with exception code!"), about="shadow"),
    Entry("shadow_unknown_exit", ERROR, "exited with a status that the schedd doesn't know",
          "Check that shadow and schedd are of one version, and read the end of ShadowLog.",
          _any("exited with unknown value"), about="shadow"),
    Entry("claim_given_up", WARNING, "gave up a claim after repeated shadow exceptions",
          "Jobs keep failing on one slot. ShadowLog and that slot's StarterLog say why.",
          (("shadow exceptions, relinquishing", r"(?:Match for (?P<job>\d+\.\d+) has had \d+ )?shadow exceptions, rel"),)),
    Entry("forced_requeue", ERROR, "couldn't tell the schedd that its job had ended",
          "The job may run a second time. Find why the schedd didn't answer.",
          _any("Forcing job requeue!")),
    Entry("hive_load_failed", ERROR, "couldn't load the run account's profile",
          "The job ran without its registry hive. Look for an abandoned profile of that account, and remove it.",
          (*_any("Failed to load registry hives for"),
           ("OwnerProfile::loadProfile", r"OwnerProfile::loadProfile: Loading the .{1,200} profile failed")),
          check="profiles", timing=False),
    Entry("hive_unload_failed", ERROR, "couldn't unload the run account's profile",
          "A process still holds the hive, and nothing tries again. End that process, then remove the profile.",
          (("OwnerProfile::unloadProfile", r"OwnerProfile::unloadProfile: Unloading .{1,200} profile failed"),),
          check="profiles", timing=False),
    Entry("profile_delete_failed", ERROR, "couldn't delete the run account's profile",
          "The profile is abandoned, and the slot's next job may inherit it. End whatever holds a file in "
          "it, then remove it.",
          (("Profile::destroy", r"Profile::destroy: Removing .{1,200} profile directory failed"),
           ("OwnerProfile::load", r"OwnerProfile::load: Destruction of .{1,200} profile failed")),
          check="profiles", timing=False),
    Entry("profile_inaccessible", WARNING, "found an old profile that it couldn't open",
          "An earlier job left it behind, and the starter tries to delete it. Look for a process that holds it.",
          _any("OwnerProfile::load: Failed to access"), check="profiles", timing=False),
    Entry("unclean_restart", NOTE, "started again without having logged its exit",
          "It was killed, or its machine went down."),
    Entry("crash_loop", ERROR, "keeps dying",
          "Restarting doesn't cure it. Remove the cause of its first death, which may be one job in the "
          "queue or one file in SPOOL."),
)
# fmt: on

BY_CODE = {entry.code: entry for entry in CATALOGUE}
