"""Synthetic logs, in the forms that HTCondor writes."""

import json
import textwrap
import time
from typing import NamedTuple
from xml.sax.saxutils import escape

START = 1_740_000_000
FORMS = ("iso", "yearless", "subsecond", "utc", "xml", "json")
HOST = "<127.0.0.1:9618?addrs=127.0.0.1-9618&alias=ap&noUDP&sock=schedd_31_0a1b>"

_USAGE = "\t\tUsr 0 00:00:01, Sys 0 00:00:00  -  {} Usage\n"
_RUN = _USAGE.format("Run Remote") + _USAGE.format("Run Local")
_BYTES = "\t0  -  {0} Bytes Sent By Job\n\t0  -  {0} Bytes Received By Job\n"
_TOTALS = _RUN + _RUN.replace("Run", "Total") + _BYTES.format("Run") + _BYTES.format("Total")
_NORMAL = "\t(1) Normal termination (return value {exit})\n"
_KINDS = {
    0: ("Submit", f"Job submitted from host: {HOST}\n"),
    1: ("Execute", f"Job executing on host: {HOST}\n"),
    4: ("JobEvicted", f"Job was evicted.\n\t(0) CPU times\n{_RUN}{_BYTES.format('Run')}"),
    5: ("JobTerminated", f"Job terminated.\n{_NORMAL}{_TOTALS}"),
    6: ("JobImageSize", "Image size of job updated: 900\n\t1  -  MemoryUsage of job (MB)\n"),
    7: ("ShadowException", f"Shadow exception!\n\tCan no longer talk to starter\n{_BYTES.format('Run')}"),
    9: ("JobAborted", "Job was aborted.\n\tvia condor_rm (by user chaos)\n"),
    10: ("JobSuspended", "Job was suspended.\n\tNumber of processes actually suspended: 1\n"),
    11: ("JobUnsuspended", "Job was unsuspended.\n"),
    12: ("JobHeld", "Job was held.\n\tvia condor_hold (by user chaos)\n\tCode 1 Subcode 0\n"),
    13: ("JobReleased", "Job was released.\n\tvia condor_release (by user chaos)\n"),
    14: ("NodeExecute", f"Node 0 executing on host: {HOST}\n"),
    15: ("NodeTerminated", f"Node 0 terminated.\n{_NORMAL}{_TOTALS.replace('By Job', 'By Node')}"),
    16: ("PostScriptTerminated", f"POST Script terminated.\n{_NORMAL}"),
    22: (
        "JobDisconnected",
        "Job disconnected, attempting to reconnect\n    Socket closed unexpectedly\n"
        f"    Trying to reconnect to slot1@ep1 {HOST}\n",
    ),
    24: (
        "JobReconnectFailed",
        "Job reconnection failed\n    Job lease expired\n"
        "    Can not reconnect to slot1@ep1, rescheduling job\n",
    ),
    35: ("ClusterSubmit", f"Cluster submitted from host: {HOST}\n"),
    36: ("ClusterRemove", "Cluster removed\n\tMaterialized {exit} jobs from {exit} items.\tComplete\n"),
    40: ("FileTransfer", "Started transferring input files\n"),
}


class Ev(NamedTuple):
    code: int
    cluster: int
    proc: int = 0
    subproc: int = 0
    at: int = 0
    """Seconds after START."""
    exit: int = 0
    node: str = ""


def life(cluster, codes=(0, 1, 6, 5), *, at=0, **rest):
    return [Ev(code, cluster, at=at + step, **rest) for step, code in enumerate(codes)]


def clock(at, pattern="%m/%d/%y %H:%M:%S"):
    return time.strftime(pattern, time.gmtime(START + at))


def _ad(event):
    ad = {
        "MyType": _KINDS.get(event.code, ("Future",))[0] + "Event",
        "EventTypeNumber": event.code,
        "EventTime": clock(event.at, "%Y-%m-%dT%H:%M:%S"),
        "Cluster": event.cluster,
        "Proc": event.proc,
        "Subproc": event.subproc,
    }
    if event.code == 0:
        ad |= {"SubmitHost": HOST} | ({"LogNotes": f"DAG Node: {event.node}"} if event.node else {})
    if event.code in (5, 15, 16):
        ad |= {"TerminatedNormally": True, "ReturnValue": event.exit}
    if event.code in (22, 24):
        ad |= {"StartdAddr": HOST, "StartdName": "slot1@ep1", "DisconnectReason": "closed", "Reason": "lease"}
    if event.code == 12:
        ad |= {"HoldReason": "via condor_hold (by user chaos)"}
    if event.code == 40:
        ad |= {"Type": 2}
    if event.code == 36:
        ad |= {"NextProcId": event.exit, "NextRow": event.exit}
    return ad


def _xml(value):
    if isinstance(value, bool):
        return f'<b v="{"ft"[value]}"/>'
    return f"<i>{value}</i>" if isinstance(value, int) else f"<s>{escape(value)}</s>"


def one(event, form="iso"):
    if form == "json":
        return json.dumps(_ad(event), indent=4) + "\n"
    if form == "xml":
        return "<c>\n" + "".join(f'    <a n="{k}">{_xml(v)}</a>\n' for k, v in _ad(event).items()) + "</c>\n"
    pattern = {
        "iso": "%Y-%m-%d %H:%M:%S",
        "yearless": "%m/%d %H:%M:%S",
        "subsecond": "%Y-%m-%d %H:%M:%S.250",
        "utc": "%Y-%m-%d %H:%M:%SZ",
    }[form]
    text = _KINDS.get(event.code, ("", "Something new\n"))[1].format(exit=event.exit)
    text += f"    DAG Node: {event.node}\n" if event.node and event.code in (0, 16) else ""
    job = f"{event.cluster:03}.{event.proc:03}.{event.subproc:03}"
    return f"{event.code:03} ({job}) {clock(event.at, pattern)} {text}...\n"


def log(events, form="iso"):
    return "".join(one(event, form) for event in events).encode()


def global_header(sequence, size=0):
    info = (
        f"ctime={START} id=ap.1.{sequence} sequence={sequence} size={size} events=0 offset=0 max_rotation=1"
    )
    return f"008 (-01.-01.-01) {clock(0, '%Y-%m-%d %H:%M:%S')} Global JobLog: {info}\n...\n".encode()


def quoted(data, width=70):
    """As a mail program quotes it."""
    lines = (
        part
        for line in data.decode().splitlines()
        for part in textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False) or [""]
    )
    return "".join(f"> {line}\n" for line in lines).encode()


def daemon(*messages, at=10):
    return "".join(f"{clock(at)} {message}\n" for message in messages).encode()


def banner(name, pid, at=0):
    return daemon(f"** condor_{name} (CONDOR_{name.upper()}) STARTING UP", f"** PID = {pid}", at=at)


def dagman_out(events, status=0, *, job="9.0", at=20):
    names = {0: "SUBMIT", 1: "EXECUTE", 5: "JOB_TERMINATED", 9: "JOB_ABORTED"}
    out = daemon(f"** condor_scheduniv_exec.{job} (CONDOR_DAGMAN) STARTING UP", at=0)
    for event in events:
        if event.code in names:
            node = f"Node {event.node or 'A'} ({event.cluster}.{event.proc}.0)"
            out += daemon(
                f"Event: ULOG_{names[event.code]} for HTCondor {node} {{{clock(event.at)}}}", at=event.at
            )
    if status is None:
        return out + daemon("0 job proc(s) currently held", at=at)
    last = "ERROR: the following job(s) failed:" if status else "All jobs Completed!"
    end = f"**** condor_scheduniv_exec.{job} (condor_DAGMAN) pid 77 EXITING WITH STATUS {status}"
    return out + daemon(last, end, at=at)


SHADOW_EXIT = "(pid:31) Shadow pid 90 for job 1.0 exited with status 100"
ASSERTION = (
    'ERROR "Assertion ERROR on (allocations->insert( cluster, alloc ) == 0)" at line 2929 in file '
    "./src/condor_schedd.V6/dedicated_scheduler.cpp"
)
SYSLOG = f"2025-02-19T21:20:10.123456789Z condor_schedd[31]: {ASSERTION}\n".encode()
STACK_DUMP = (
    "Caught signal 11: si_code=0, si_pid=5, si_uid=0, si_addr=0x5\n"
    f"Stack dump for process 31 at timestamp {START + 10} (2 frames)\n"
    "/lib/libcondor_utils.so(dprintf_dump_stack+0x25)[0x7f1c]\n"
    "/lib/x86_64-linux-gnu/libc.so.6(+0x3fdf0)[0x7f1d]\n"
).encode()
TROUBLE = {
    "lost_peer": 'ERROR "Assertion ERROR on (result)" at line 9 in file ./src/NTreceivers.cpp',
    "starter_error": 'ERROR "Error from slot1_1@ep1: Failed to open x" at line 5 in file pseudo_ops.cpp',
    "wrapper_missing": "Cannot find/execute USER_JOB_WRAPPER file /site/wrap",
    "program_missing": 'Create_Process: Cannot access specified executable "/site/health": errno = 2 (gone)',
    "job_start_failed": "Failed to start job, exiting",
    "parallel_shadow_assertion": 'ERROR "Assertion ERROR on (nextResourceToStart == numNodes)" at line 358',
    "assertion": ASSERTION,
    "minor_event_not_written": "Unable to log ULOG_JOB_RECONNECT_FAILED event",
    "starter_slow_to_stop": "starter (pid 64) is not responding to the request to hardkill its job.",
    "job_queue_corrupt": "Error: corrupt log record 7 occurred inside closed transaction, recovery failed",
    "reconnect_refused": "Attempt to reconnect failed: SECMAN:2004:Server rejected our session id",
    "job_queue_cut_short": "fflush of /spool/job_queue.log.tmp failed, errno = 28",
    "job_queue_write_failed": 'ERROR "flush to /spool/job_queue.log failed, errno = 28" at line 1 in file a',
    "procd_died": "procd (pid = 20) exited unexpectedly with status 9",
    "procd_failed": 'ERROR "ProcD has failed" at line 667 in file proc_family_proxy.cpp',
    "procd_register_failed": "Create_Process: error registering process family with procd",
    "procd_family_lost": "error continuing family in VanillaProc::Continue()",
    "procd_error": 'Result of "kill_family" operation from ProcD: ERROR: Bad root PID',
    "event_not_written": "WriteUserLog::initialize: failed to open file",
    "global_event_not_written": "WARNING: write failed! The global event log will be missing an event.",
    "out_of_descriptors": "**** PANIC -- OUT OF FILE DESCRIPTORS at line 1 in dprintf.cpp",
    "dag_bad_event": "ERROR: aborting DAG because of bad event (BAD EVENT: job (1.0.0) executing)",
    "dag_lost_track": "ERROR: DAGMan lost track of node B (ClusterId=4).",
    "dag_log_damaged": "ERROR: failure to read job log",
    "dag_nodes_unknown": "ERROR: 'DAG Node:' not found in submit event notes: <[ DAGNodeName = \"A\" ]>",
    "dag_out_of_order": "ERROR: DAG semantics violated!  Node B was submitted but has unfinished parents!",
    "exception": 'ERROR "Execute directory not specified in config file." at line 375 in file starter.cpp',
    "crash": f"Stack dump for process 31 at timestamp {START} (9 frames)",
    "log_write_failed": "The STARTD (pid 40) exited with status 44",
    "daemon_hung": "The SCHEDD (pid 31) was killed because it was no longer responding",
    "child_hung": "ERROR: Child pid 31 appears hung! Killing it hard.",
    "daemon_killed": "The SCHEDD (pid 31) died due to signal 9 (Killed)",
    "daemon_retired": "The STARTD (pid 40) exited with status 99",
    "daemon_exit": "The SCHEDD (pid 31) exited with status 4",
    "shadow_killed": "Shadow pid 90 died with signal 9 (Killed)",
    "starter_killed": "Starter pid 50 died on signal 11 (signal 11 (Segmentation fault))",
    "shadow_exception": "ERROR: Shadow exited with exception code!",
    "shadow_unknown_exit": "ERROR: Shadow exited with unknown value 7!",
    "claim_given_up": "Match for 1.0 has had 2 shadow exceptions, relinquishing.",
    "forced_requeue": "Failed to perform final update to job queue! Forcing job requeue!",
    "hive_load_failed": "Failed to load registry hives for condor-slot1",
    "hive_unload_failed": "OwnerProfile::unloadProfile: Unloading condor-slot1's profile failed.",
    "profile_delete_failed": "UserProfile::destroy: Removing condor-slot1's profile directory failed.",
    "profile_inaccessible": r"OwnerProfile::load: Failed to access 'C:\Users\condor-slot1'.",
}
_ENDED = {"ClusterId": 1, "ProcId": 0, "JobStatus": 4, "CompletionDate": START + 10}
_LONG = "".join(f"{name} = {value}\n" for name, value in _ENDED.items())
HISTORIES = {
    "file": f'Owner = "chaos"\n{_LONG}*** Offset = 0 ClusterId = 1 ProcId = 0 Owner = "chaos"\n'.encode(),
    "long": f"{_LONG}\n".encode(),
    "json": f"[\n{json.dumps(_ENDED, indent=2)}\n]\n".encode(),
    "table": (
        b" ID     OWNER          SUBMITTED   RUN_TIME     ST COMPLETED   CMD\n"
        b"   1.0   chaos           2/19 21:20   0+00:00:09 C   2/19 21:20 /bin/true\n"
    ),
}
KEY = "0123456789abcdef" * 3
SECRETS = {
    "claim": f'ClaimId = "{HOST}#{START}#4#[Encryption="YES";Integrity="YES";]{KEY}"',
    "old claim": f"claim <127.0.0.1:9618>#{START}#4#{KEY} not found",
    "token": f"Using token eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.{KEY}",
    "url": f"plugin failed on https://chaos:{KEY}@127.0.0.1/in",
    "query": f"plugin failed on https://127.0.0.1/in?X-Amz-Signature={KEY}&x=1",
    "attribute": f'TransferKey = "1#{KEY}"',
}
