"""Every kind of finding, declared once. Those of daemons' messages come from logs/catalogue.py."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from chaos.logs.catalogue import CATALOGUE
from chaos.model.findings import Finding, Proof, Severity


@dataclass(frozen=True)
class FindingCode:
    check: str
    """The guarantee that it breaks."""
    name: str
    severity: Severity
    meaning: str
    advice: str = ""
    timing: bool = True
    """A lagging clock could cause it."""
    inconclusive: bool = False

    @property
    def signature(self) -> str:
        return f"{self.check}/{self.name}"

    def __call__(
        self, summary: str, *, node: str | None = None, job: str | None = None,
        proofs: Iterable[Proof | None] = (), **more: Any,
    ) -> Finding:  # fmt: skip
        given: dict[str, Any] = {
            "advice": self.advice,
            "timing": self.timing,
            "inconclusive": self.inconclusive,
        }
        given |= more
        shown = tuple(filter(None, proofs))
        severity = given.pop("severity", self.severity)
        return Finding(self.check, severity, self.name, summary, node, job, proofs=shown, **given)

    def in_doubt(self, summary: str, **details: Any) -> Finding:
        """Where it may be the doing of someone else, or of too short a wait."""
        return self(summary, severity=Severity.WARNING, inconclusive=True, **details)


CODES: dict[str, FindingCode] = {}


def _declare(signature: str, severity: Severity, meaning: str, advice: str, **traits: bool) -> FindingCode:
    check, name = signature.split("/")
    assert signature not in CODES, signature
    CODES[signature] = FindingCode(check, name, severity, meaning, advice, **traits)
    return CODES[signature]


def _error(signature: str, meaning: str, advice: str, *, timing: bool = True) -> FindingCode:
    return _declare(signature, Severity.ERROR, meaning, advice, timing=timing)


def _warning(signature: str, meaning: str, advice: str = "") -> FindingCode:
    return _declare(signature, Severity.WARNING, meaning, advice)


def _note(signature: str, meaning: str, advice: str = "") -> FindingCode:
    return _declare(signature, Severity.NOTE, meaning, advice)


def _doubt(signature: str, meaning: str, advice: str = "") -> FindingCode:
    return _declare(signature, Severity.WARNING, meaning, advice, inconclusive=True)


_AGAIN = "Its work so far was lost. ShadowLog says why the earlier run ended."
_FAILED_WRITE = "Look in SchedLog and ShadowLog for a failed write."
_NO_SHADOW = "Nothing will ever move it on. condor_hold and condor_release make it idle again."
_DAMAGE = (
    "Events may be missing there. A full disk, a crash, NFS or a copy made during a write does this. If it is "
    "only prose around an excerpt, take it out."
)
REMOVE_PROFILE = "End whatever holds it, then delete the profile in System Properties."

# ruff: noqa: E501
# fmt: off
FAILED = _error("jobs/failed", "A job ended with a signal or a status other than that of success.",
                "Its error file may say why.")
REMOVED = _error("jobs/removed", "A job was removed, and no fault removed it.", "The event gives the reason.")
WRONG_OUTPUT = _error("jobs/wrong_output", "A job left the queue without the output that it had to return.",
                      "The job didn't finish, or its input or output was damaged on the way.")
OUTPUT_NOT_WHOLE = _error("jobs/output_not_whole", "A job's output has the right end, and is damaged before that.",
                          "Part of it was lost on its way to the disk, or two runs wrote the same file.", timing=False)
OUTPUT_LOST = _error("jobs/output_lost", "A job was reported finished, and a power cut took its output.",
                     "HTCondor doesn't sync the files that come back. After a crash of the access point, check the "
                     "output of its last minute's jobs. In a DAG, a POST script that runs sync closes the gap.",
                     timing=False)
OUTPUT_UNMEASURED = _doubt("jobs/output_unmeasured", "Only the end of a job's output was looked at.")
SUBMISSION_LOST = _error("jobs/submission_lost", "A job was accepted, and vanished without an end.",
                         "The schedd lost it from job_queue.log. Check that CONDOR_FSYNC is true, and that the "
                         "disk under SPOOL honours a sync.", timing=False)
RERUN = _error("jobs/rerun", "A job started again, against a promise of the experiment.", _AGAIN)
UNEXPLAINED_RERUN = _error("jobs/unexplained_rerun",
                           "A job started again, and no fault, policy or wish of its own explains it.", _AGAIN)
RERUN_AFTER_TROUBLE = _warning("jobs/rerun_after_trouble",
                               "A job lost its run to an outage shorter than its lease, or to a daemon's error.",
                               "Promise.ONLY_VICTIMS_RERUN makes this an error.")
PREEMPTED = _warning("jobs/preempted", "The site's own policy ended a run, or held a job.",
                     "If that isn't meant to happen to such jobs, look at the policy.")
RETRIED = _note("jobs/retried", "A job started again, as its submit file asks.")
WAS_HELD = _error("jobs/was_held", "A job was on hold for a while, and no fault or policy explains it.",
                  "The event gives the reason.")
NOT_RECONNECTED = _error("jobs/not_reconnected", "A victim never reconnected, though that was promised.",
                         "Read its lines in ShadowLog.")
RAN_TWICE_AT_ONCE = _error("jobs/ran_twice_at_once", "Two runs of one job or DAG node were alive together.",
                           "Both copies may write the same files. Check that the nodes agree on the job's lease.")
LOST_TO_UPGRADE = _error("jobs/lost_to_upgrade", "Replacing a node cost a job on another node its run.",
                         "ShadowLog says why. Let such jobs finish before you replace that node.")
CHECKPOINT_LOST = _error("jobs/checkpoint_lost", "A job started again from before its last checkpoint.",
                         "The work since then was done twice. Look for the checkpoint in the job's folder in "
                         "SPOOL, and for a failed transfer in StarterLog.", timing=False)
HELD = _error("jobs/held", "A job is still on hold at the end.", "Mend the cause, then run condor_release.")
STUCK = _error("jobs/stuck", "A job is still in the queue, and all of the pool's timers have expired.",
               "condor_q -better-analyze, SchedLog and ShadowLog show what it waits for.")
BROKEN_AD = _error("jobs/broken_ad", "A job in the queue has no status.",
                   "The schedd loaded only a part of it from job_queue.log. Remove it, and submit it again.", timing=False)
WITHOUT_SHADOW = {
    state: _error(f"jobs/{state}_without_shadow", f"A job is {state} in the queue, but has no shadow.",
                  _NO_SHADOW, timing=False)
    for state in ("running", "suspended")
}
UNFINISHED_JOB = _doubt("jobs/unfinished", "A job was still in the queue when the harness stopped waiting.")
NEVER_MATCHED = _doubt("jobs/never_matched", "A job stayed idle, perhaps because no slot fits it.")
NO_ATTEMPT_RECORD = _doubt("jobs/no_attempt_record", "A job finished, but no node has its own record of that.")

RUN_NOT_LOGGED = _error("events/run_not_logged", "A job ran, and its event log doesn't show that run.",
                        _FAILED_WRITE, timing=False)
STARTS_DISAGREE = _error("events/starts_disagree", "The history counts other starts than the logs show.",
                         _FAILED_WRITE)
RECORD_DISAGREES = _error("events/record_disagrees", "A job's own record doesn't fit its events.",
                          "The job ran at another time than HTCondor says, or a node's clock has jumped.")
HISTORY_DISAGREES = _error("events/history_disagrees", "The history and the event log differ on how a job ended.",
                           "Tools will differ on this job's result. SchedLog shows how it really ended.",
                           timing=False)
NOT_IN_HISTORY = _doubt("events/not_in_history", "A job has ended, and the history has no record of it.",
                        "Check that HISTORY is set, and that MAX_HISTORY_LOG outlasts the case. A schedd "
                        "that died while it wrote there can also have spoiled the record.")
NO_EVENTS = _error("events/no_events", "A job has come and gone with no event at all.", _FAILED_WRITE,
                   timing=False)
LOST_END = _error("events/lost_end", "A job has left the queue with no end event.",
                  "Whatever waits on this log, such as DAGMan, waits for ever. Look in ShadowLog for a failed "
                  "write, and keep event logs on a local disk that has room.", timing=False)
EVENTS_LOST_IN_CUT = _warning("events/lost_in_power_cut", "A power cut took events out of an event log.",
                              "Whatever reads that log never sees them. Set ENABLE_USERLOG_FSYNC = true. The "
                              "evidence's copy has them back.")
NO_END = _doubt("events/no_end", "A job has no end event, and nothing says that it has left the queue.")
CLUSTER_NO_END = _warning("events/cluster_no_end", "A cluster with late materialization has no end event.",
                          "condor_q -factory shows whether it is still there.")
NO_EVENT_LOG = _doubt("events/no_event_log", "An event log is missing, empty or unreadable.")
NO_JOBS = _doubt("events/no_jobs", "An event log has no event of any job.")
ROTATION_GAP = _doubt("events/rotation_gap", "Files of a rotated log are missing.")
JOB_FAILED = _note("events/job_failed", "A job in a loose log ended with a status other than 0.",
                   "The pool did its work. The job's own output says why it failed.")
JOB_WAS_HELD = _note("events/job_was_held", "A job in a loose log was held, and not by its user.")
SHADOW_EXCEPTIONS = _note("events/shadow_exception", "A job in a loose log lost a run to a shadow exception.")
RESTART_LOOP = _warning("events/restart_loop", "A job in a loose log keeps losing its runs.",
                        "The reason is in the event. Its slots' StarterLog and the ShadowLog have more.")
RAN_AFTER_END = _error("events/ran_after_end", "A job ran again after it had ended.",
                       "Its output may be overwritten, and DAGMan aborts on this. SchedLog shows why it was "
                       "started again.", timing=False)
ENDS_DIFFER = _error("events/ends_differ", "A job ended twice, with different results.",
                     "It ran twice, or two schedds write to this log. ShadowLog has both runs.", timing=False)
OUTPUT_REFUSED = _error("events/output_refused", "A job reconnected, and then couldn't deliver its output.",
                        "Its work is lost, and it starts again. A shadow that has lost its starter once refuses "
                        "its files.", timing=False)
WRONG_TITLE = _doubt("events/wrong_title", "A job has an end event whose text doesn't fit its number.",
                     "The log is damaged here, so the event wasn't counted.")
RAN_WHILE_HELD = _warning("events/ran_while_held", "A job ran after a hold, with no release.",
                          "The release event was lost, or the job ran while it was held.")
NO_SUBMIT = _warning("events/no_submit", "A job has events with no submit event before them.",
                     "This is normal in an excerpt or a rotated log, and when the schedd is slow to write.")
SUBMIT_LOST = _error("events/submit_lost", "A job of the case has no submit event.", _FAILED_WRITE, timing=False)
ID_REUSED = _warning("events/id_reused", "A job was submitted twice, and is read as two jobs.",
                     "Two schedds write to this log, or a new spool hands out old ids.")
REPEATED_SUBMIT = _note("events/repeated_submit", "A job has the same submit event twice.",
                        "Events are written at least once.")
REPEATED_END = _note("events/repeated_end", "A job has a second end event.",
                     "This is legal: a removal raced the exit, or a restarted daemon wrote the end again.")
HELD_AFTER_END = _note("events/held_after_end", "A job was held after it had ended.",
                       "A hold raced the exit. The job stays in the queue until it is released or removed.")
RELEASED_UNHELD = _note("events/released_unheld", "A job was released with no hold before it.",
                        "A job that is spooled or submitted on hold starts that way.")
UNEXPLAINED_BYTES = _doubt("events/unexplained_bytes", "An event log has text that belongs to no event.", _DAMAGE)
TORN_EVENT = _doubt("events/torn_event", "An event breaks off.", _DAMAGE)
CUT_EVENT = _doubt("events/cut_event", "The last event of a log is cut short.", _DAMAGE)

NODE_RAN_TWICE = _error("dag/node_ran_twice", "A DAG node was submitted again, though it hadn't failed.",
                        "Its work was done twice. The dagman.out shows whether DAGMan began anew instead of "
                        "recovering.", timing=False)
NODES_FAILED = _error("dag/nodes_failed", "Nodes failed, and DAGMan's status hides that.",
                      "A FINAL node decides the status of its DAG. The dagman.out lists the nodes that failed, "
                      "and why.")
CHILD_BEFORE_PARENT = _error("dag/child_before_parent", "A node began before its parent had succeeded.",
                             "The child may have read missing or partial input. Keep the dagman.out and report "
                             "it.", timing=False)
NODE_FORGOTTEN = _error("dag/node_forgotten", "DAGMan ended with nodes that neither ran nor failed.",
                        "No fault removed or failed them. Search the dagman.out for their names.", timing=False)
DAG_INCOMPLETE = _error("dag/dag_incomplete", "DAGMan gave up on nodes that no fault had stopped.",
                        "No fault removed or failed them. Search the dagman.out for their names.")
SCRIPT_NOT_RUN = _error("dag/script_not_run", "A node succeeded without its PRE or POST script having run.",
                        "Search the dagman.out for the node's name.", timing=False)
DAGMAN_DISAGREES = _error("dag/status_disagrees", "DAGMan's log and its job's events give different statuses.",
                          "Compare the end of the dagman.out with the dagman.log.", timing=False)
WAITS_FOR_GONE_JOB = _error("dag/waits_for_gone_job", "DAGMan waits for a job that has left the queue.",
                            "It will wait for ever. Remove the DAGMan job, mark the node DONE in the rescue file "
                            "if its work is there, and submit the DAG again.")
DAG_NO_END = _error("dag/no_end", "DAGMan hasn't ended.",
                    "condor_q -dag shows whether it and its nodes are still in the queue.")
DAG_FAILED = _note("dag/dag_failed", "DAGMan exited with a status other than 0.",
                   "Mend the cause and submit the DAG again; its rescue file skips what is done.")
NO_DAGMAN_OUT = _doubt("dag/no_dagman_out", "A dagman.out is missing, empty or unreadable.")
NO_NODES_LOG = _doubt("dag/no_nodes_log", "A nodes.log can't be read.")

PROCESS_LEFT = _error("processes/process_left", "A process of a job has outlived it.",
                      "The procd no longer tracks it. End it. Dedicated run accounts or cgroups let HTCondor "
                      "find every process of a job.", timing=False)
STOPPED_PROCESS_LEFT = _error("processes/stopped_process_left", "A stopped process of a job is left.",
                              "HTCondor has lost track of a suspended job. End these by hand, and read its "
                              "StarterLog.", timing=False)
DAEMON_OUTLIVED_JOB = _error("processes/daemon_outlived_job", "A starter, shadow or DAGMan has outlived its job.",
                             "The end of its log shows what it is waiting for.", timing=False)
DAEMON_STOPPED = _error("processes/daemon_stopped", "A daemon is left stopped.",
                        "Send it SIGCONT, or restart HTCondor on this node.", timing=False)
STRAY_PROCESS = _error("processes/stray_process", "A new process of root or condor has lost its parent.",
                       "A daemon or one of its scripts started it and didn't end it.", timing=False)

BELONGINGS_LEFT = _error("profiles/belongings_left", "A run account has left files or IPC objects.",
                         "The slot's next job can read it. Set MOUNT_UNDER_SCRATCH, or clean up in a job exit "
                         "hook.")
MOUNTS_NOT_PRIVATE = _warning("profiles/mounts_not_private",
                              "Jobs left files in a folder that this pool can't make private.",
                              "Where HTCondor runs as root on a real machine, these files go with the job's "
                              "scratch folder.")
PROFILE_ABANDONED = _error("profiles/profile_abandoned", "A Windows run account has left its profile.",
                           f"The slot's next job may inherit it. {REMOVE_PROFILE}")
PROFILE_INHERITED = _error("profiles/profile_inherited", "A job started in an earlier job's profile.",
                           "A job can read what the slot's last one kept in its hive and its folder. Delete the "
                           "run account's profile whenever a starter dies or the node restarts.", timing=False)
OLD_PROFILE = _note("profiles/old_profile", "A profile had been abandoned before the case.",
                    PROFILE_ABANDONED.advice)
PROFILE_IN_USE = _note("profiles/profile_in_use", "A running job's account has a profile loaded.",
                       "It may be the job's own, or an abandoned one. Audit the node again when the slot is idle.")
PROFILE_WAS_THERE = _doubt("profiles/profile_was_there", "An old profile would hide one that our jobs left.")
PROFILE_UNWATCHED = _doubt("profiles/profile_unwatched", "A job's profile wasn't where the probe looks.")

CGROUP_HELD = _error("allocations/cgroup_held", "A job's cgroup is still frozen, or still holds processes.",
                     "The slot's next job may join it. Under v1 write THAWED to its freezer.state. Then end its "
                     "processes.", timing=False)
MOUNT_HELD = _error("allocations/mount_held", "Something of a job is still mounted.",
                    "Unmount it. Until then its scratch folder can't be removed.", timing=False)
CLAIM_HELD = _error("allocations/claim_held", "A slot is claimed with no job to run.",
                    "No other job can use the slot. condor_vacate frees it; StartLog and SchedLog show who kept "
                    "it.")
DYNAMIC_SLOT_LEFT = _error("allocations/dynamic_slot_left", "An unclaimed dynamic slot wasn't deleted.",
                           "Its resources are lost to the partitionable slot. Read StartLog.")
SLOT_MISSING = _error("allocations/slot_missing", "A slot didn't come back to the pool.",
                      "Read the node's MasterLog and StartLog.")
SLOT_UNAVAILABLE = _error("allocations/slot_unavailable", "A slot is left in a state in which it runs nothing.",
                          "StartLog says why it entered that state.")
RESOURCES_LOST = _error("allocations/resources_lost", "A node's slots have fewer resources than before.",
                        "A dynamic slot wasn't merged back. Restart the startd.")
STILL_DRAINING = _error("allocations/still_draining", "A node is still draining.",
                        "Run condor_drain -cancel, and read StartLog.")
GPU_HELD = _error("allocations/gpu_held", "A GPU isn't free again, though no job is left to use it.",
                  "No other job can have it. condor_status -af Name AssignedGPUs OfflineGPUs shows where it is.")
GPU_SHARED = _error("allocations/gpu_shared", "Two jobs had the same GPU at once.",
                    "Look for a job that outlived its slot, and for what sets CUDA_VISIBLE_DEVICES.")
WRONG_GPUS = _error("allocations/wrong_gpus", "A job was given another number of GPUs than it asked for.",
                    "Look at ENVIRONMENT_FOR_AssignedGPUs, and at any wrapper of jobs.", timing=False)
NO_ACCESS_POINT = _note("allocations/no_access_point", "An audit had no queue to compare claims with.")

SCRATCH_LEFT = _error("scratch/scratch_left", "A job's folder is left in EXECUTE or SPOOL.",
                      "It takes disk space until the startd restarts or condor_preen runs. Look for a process "
                      "that holds it.", timing=False)
DIGEST_LEFT = _warning("scratch/digest_left", "The submit digest of a cluster is left in SPOOL.",
                       "Some versions leave this small file after every late materialization. condor_preen "
                       "removes it.")

DAEMON_DOWN = _error("daemons/daemon_down", "A daemon that ran before the faults isn't running.",
                     "MasterLog says whether it was started, and its own log why it ended.")
STEADY_GROWTH = _error("daemons/steady_growth", "A daemon's memory, open files or children, or a SPOOL, grew steadily.",
                       "The report plots it. A longer soak shows whether it levels off.", timing=False)
SLIGHT_GROWTH = _warning("daemons/slight_growth", "Something grew steadily, but too little to be called a leak.",
                         "A longer soak shows whether it levels off.")
GROWTH_UNKNOWN = _doubt("daemons/growth_unknown", "A soak has too few readings of a daemon to tell whether it grows.",
                        "Make the soak longer, and let no step restart that daemon often.")
DAEMON_DUPLICATED = _error("daemons/daemon_duplicated", "A daemon runs twice, or without its master.",
                           "End the one that has no master. Two daemons share one log and one address.")
TWO_ACTIVE = _error("daemons/two_active", "Two negotiators, or two schedds on one spool, ran for longer than a handover takes.",
                    "Stop one of them at once. HADLog, or each MasterLog's lines about the lock, say why both started.")
NONE_ACTIVE = _error("daemons/none_active", "No node took a negotiator or a schedd over in the time that a handover takes.",
                     "Read MasterLog on the standby node, and HADLog if it is a central manager.")
PRIORITY_LOST = _error("daemons/priority_lost", "A negotiator that took over didn't know a user's priority.",
                       "Check HAD_USE_REPLICATION and STATE_FILE, and read ReplicationLog on both managers.")
DUTY_UNSEEN = _doubt("daemons/duty_unseen", "The nodes that share a negotiator or a schedd weren't watched throughout.")
UNEXPLAINED_START = _error("daemons/unexplained_start", "A daemon or a node started anew, and nothing explains it.",
                           "Its own log and MasterLog end where it went down. Look for a reboot, or a tool that "
                           "restarts it.")
START_NOT_LOGGED = _doubt("daemons/start_not_logged", "A daemon has a new process, and no log shows its start.")
POOL_RUNS_NO_JOB = _error("daemons/canary_failed", "After the faults, the pool no longer runs a simple job.",
                          "Read SchedLog and NegotiatorLog from the end.")
NO_CLOSING_CANARY = _doubt("daemons/no_closing_canary", "No simple job was run after the faults.")
NO_DAEMON_LOG = _doubt("daemons/no_daemon_log", "A daemon's log is missing, empty or unreadable.",
                       "Let each daemon log to a file, with a MAX_*_LOG that outlasts the case.")
LOG_SILENT = _doubt("daemons/log_silent", "A daemon's log says nothing of a job that the daemon served.",
                    "Part of the log is lost. Check that its MAX_*_LOG outlasts the case.")
LOG_TIMES_UNREADABLE = _doubt("daemons/log_times_unreadable", "The times in a node's logs can't be read.",
                              "Give DEBUG_TIME_FORMAT a date and a time, or leave it unset.")
DENIALS = _warning("daemons/denials", "A daemon refused a command from a host.",
                   "If that host belongs to the pool, check the ALLOW list of that level, and how it "
                   "authenticates.")

IMPOSSIBLE = _warning("accounting/impossible_NAME", "The attribute NAME has an impossible value in the history.",
                      "Reports that add up the history will be wrong. Leave such values out, or upgrade HTCondor.")

SLOW_RECOVERY = _error("promises/slow_recovery", "The pool took longer to recover than was promised.",
                       "The report's timeline shows what the jobs were waiting for.")
LEFT_IN_FOLDER = _error("promises/left_in_folder", "Something is left in a folder that was promised to stay clean.",
                        "A job or a script made it, and nothing removed it.", timing=False)
NO_SUCH_FOLDER = _warning("promises/no_such_folder", "A folder that was promised to stay clean doesn't exist.",
                          "Check its spelling, or bring it with the site.")
OWN_CHECK = _error("promises/NAME", "The user's own check NAME found something.", "", timing=False)
ASSERTION_FAILED = _error("promises/assertion_failed", "An assertion in the user's own pytest test failed.", "",
                          timing=False)

HARNESS_PROBLEM = _doubt("evidence/harness_problem", "The harness couldn't do its part.")
CHECK_CRASHED = _doubt("evidence/check_crashed", "A check raised an exception, and so proved nothing.")
CHECK_MISSING = _doubt("evidence/check_missing", "The run had a check of the user's own that isn't at hand.",
                       "Name its experiment with --checks FILE.")
SUBMIT_REJECTED = _doubt("evidence/submit_rejected", "HTCondor refused a submit file or a DAG.")
CANARY_FAILED = _doubt("evidence/canary_failed", "The pool didn't form, or ran no simple job before the faults.")
NOTHING_SUBMITTED = _doubt("evidence/nothing_submitted", "No job was submitted.")
ENDINGS = {
    name: _doubt(f"evidence/{name}", meaning)
    for name, meaning in (
        ("unfinished", "The case didn't run to its end."),
        ("timeout", "The case reached --timeout while HTCondor was still entitled to wait."),
        ("interrupted", "The run was interrupted."),
        ("timers_expired", "The jobs stopped making progress."),
        ("unsettled", "The case ended before the pool had had time to clean up."),
    )
}
FAULT_MISSED = _doubt("evidence/fault_missed", "A fault was never injected, or wasn't seen to take effect.")
FAULT_NOT_UNDONE = _doubt("evidence/fault_not_undone", "A fault wasn't seen to be undone.")
FILE_LOST = _doubt("evidence/file_lost", "A file of the evidence is missing or cut short.")
STARVED = _doubt("evidence/starved", "The machine was too busy for the pool's clock.")
LAG_UNKNOWN = _doubt("evidence/lag_unknown", "The clock was fast, and its lag wasn't measured.")
UNREADABLE = _doubt("evidence/unreadable", "A file given to `check` can't be read.")
NOT_UNDERSTOOD = _doubt("evidence/not_understood", "A file given to `check` is named like a log, and isn't one.")
UNREACHED = _doubt("evidence/unreached", "An audit couldn't reach a node.")
RUN_ON_POOL = _note("evidence/run_on_pool", "A run was using the pool during an audit.")
PROBE_FAILED = {
    check: _doubt(f"{check}/probe_failed", "What this check needs couldn't be read from the pool.")
    for check in ("jobs", "processes", "profiles", "allocations", "daemons", "scratch", "promises")
}
# fmt: on

for _entry in CATALOGUE:
    _declare(
        f"{_entry.check}/{_entry.code}",
        _entry.severity,
        f"A daemon {_entry.what}.",
        _entry.advice,
        timing=_entry.timing,
    )
