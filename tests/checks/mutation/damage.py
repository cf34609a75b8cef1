"""Each kind of damage, as a function of a Copy."""

import re
import shutil

from chaos.logs.catalogue import CATALOGUE
from tests.logs import written as w

DAMAGE = {}
EVICTED = (4, "Job was evicted.")
HELD = (12, "Job was held.\n\tFailed to write\n\tCode 12 Subcode 28")


def kinds(**named):
    assert not named.keys() & DAMAGE.keys()
    DAMAGE.update(named)


def append(copy, name, text):
    copy.edit(name, lambda old: old + text)


def ended_as(copy, text, **attributes):
    copy.rewrite_end(text)
    copy.ad.update(attributes)


def removed(copy):
    copy.drop(5)
    append(copy, copy.log, copy.event(9, "Job was aborted.\n\tvia condor_rm", copy.run.end))
    copy.ad.update(JobStatus=3, RemoveReason="via condor_rm")


def forget_job(copy):
    copy.drop(*range(50))
    copy.history.remove(copy.ad)


def queued(copy, status):
    ad = copy.ad
    copy.history.remove(ad)
    copy.after["queue"].append(ad | {"JobStatus": status})


def second_record(copy, start, end, **changes):
    first = copy.record["alive"][0][0]
    copy.case["attempts"].append(
        copy.record | {"pid": 9999, "alive": [[first + start, first + end]]} | changes
    )


def shift(record, seconds):
    record["alive"] = [[start + seconds, end + seconds] for start, end in record["alive"]]


def move_fault(copy, seconds=0, node=None):
    copy.need(copy.victim)
    for one in (copy.fault, *copy.fault["excuses"]):
        times = (key for key in ("start", "end", "landed", "lifted", "recovered") if one.get(key))
        one.update({key: one[key] + seconds for key in times}, node=node or one["node"])


def without_tickets(copy, effect):
    copy.need(any(one["effect"] == effect for one in copy.fault["excuses"]))
    copy.fault["excuses"] = [one for one in copy.fault["excuses"] if one["effect"] != effect]


kinds(
    no_execute_events=lambda c: c.drop(1, 14),
    no_terminate_event=lambda c: c.drop(5),
    no_submit_event=lambda c: c.drop(0),
    no_events_of_one_job=lambda c: c.drop(*range(50)),
    one_job_known_to_no_log_or_history=forget_job,
    event_log_deleted=lambda c: (c.folder / c.log).unlink(),
    event_log_empty=lambda c: (c.folder / c.log).write_text(""),
    event_log_all_nuls=lambda c: c.edit(c.log, lambda text: "\0" * len(text)),
    event_log_cut_in_half=lambda c: c.edit(c.log, lambda text: text[: len(text) // 2]),
    event_log_without_its_head=lambda c: c.events(lambda events: events[len(events) // 2 :]),
    event_log_with_a_hole=lambda c: c.events(lambda events: [events[0], "\0" * 500, *events[1:]]),
    event_log_with_a_torn_event=lambda c: c.events(lambda events: [events[0], events[1][:50], *events[1:]]),
    event_log_reversed=lambda c: c.events(lambda events: events[::-1]),
    event_log_written_twice=lambda c: c.events(lambda events: events * 2),
    event_log_of_another_cluster=lambda c: c.edit(
        c.log, lambda text: re.sub(r"(?m)^(\d{3}) \(0", r"\1 (9", text)
    ),
    run_after_the_end=lambda c: append(c, c.log, c.execute(c.run.end + 5)),
    second_end_with_another_status=lambda c: append(
        c, c.log, c.event(5, "Job terminated.\n\t(1) Normal termination (return value 7)", c.run.end)
    ),
    end_with_a_wrong_title=lambda c: c.edit(
        c.log, lambda text: text.replace("Job terminated.", "Job was held.")
    ),
    evicted_and_rerun=lambda c: c.lose_a_run(EVICTED),
    shadow_exception_and_rerun=lambda c: c.lose_a_run((7, "Shadow exception!")),
    reconnect_failed_and_rerun=lambda c: c.lose_a_run(
        (22, "Job disconnected"), (24, "Job reconnection failed")
    ),
    rerun_with_no_event_between=lambda c: (
        c.lose_a_run(),
        c.ad.update(NumJobStarts=c.ad["NumJobStarts"] + 1),
    ),
    held_released_and_rerun=lambda c: c.lose_a_run(HELD, (13, "Job was released.")),
    victim_loses_one_more_run=lambda c: c.lose_a_run(EVICTED, job=c.victim),
    job_failed=lambda c: (
        ended_as(c, "(1) Normal termination (return value 3)", ExitCode=3)
        if c.submission["tasks"] or not c.submission["dag"]
        else c.need(None)
    ),
    job_killed=lambda c: (
        c.need(c.submission["tasks"]),
        ended_as(c, "(0) Abnormal termination (signal 9)", ExitBySignal=True, ExitSignal=9),
    ),
    failure_in_the_log_alone=lambda c: c.rewrite_end("(1) Normal termination (return value 3)"),
    job_removed=lambda c: (c.need(c.submission["tasks"] or not c.submission["dag"]), removed(c)),
    ran_on_another_node_than_logged=lambda c: c.record.update(
        node="ep1" if c.record["node"] == "ep2" else "ep2"
    ),
)
kinds(
    history_unread=lambda c: setattr(c, "history", None),
    history_empty=lambda c: c.history.clear(),
    history_has_only_the_canary=lambda c: setattr(
        c, "history", [ad for ad in c.history if ad["ClusterId"] == 1]
    ),
    history_lacks_one_job=lambda c: c.history.remove(c.ad),
    history_has_another_status=lambda c: c.ad.update(ExitCode=1),
    history_has_a_signal=lambda c: c.ad.update(ExitBySignal=True, ExitSignal=11),
    history_has_it_removed=lambda c: c.ad.update(JobStatus=3),
    history_has_it_running=lambda c: c.ad.update(JobStatus=2),
    history_counts_one_more_start=lambda c: c.ad.update(NumJobStarts=len(c.job.runs) + 1),
    history_counts_no_start=lambda c: (c.need(not c.case["faults"]), c.ad.update(NumJobStarts=0)),
    history_has_a_job_with_no_events=lambda c: (
        c.need(not c.job.life.parallel),
        c.history.append(c.ad | {"ProcId": 77}),
    ),
    queue_unread=lambda c: c.after.update(queue=None),
    queued_with_no_status=lambda c: queued(c, None),
    **{
        f"still_{name}": lambda c, n=n: queued(c, n)
        for n, name in enumerate(
            ("idle", "running", "removed", "completed", "held", "transferring", "suspended"), 1
        )
    },
)
kinds(
    no_own_records=lambda c: (c.need(c.record), c.case.update(attempts=[])),
    no_record_of_the_last_run=lambda c: c.case["attempts"].remove(c.record),
    record_never_completed=lambda c: c.record.update(completed=False),
    completed_twice=lambda c: second_record(c, 500, 502),
    earlier_run_that_no_log_has=lambda c: second_record(c, -900, -890, completed=False),
    two_copies_at_once=lambda c: (second_record(c, 0, 60), second_record(c, 1, 61, pid=9998)),
    ran_on_after_its_end=lambda c: c.record["alive"].append([c.run.end + 50, c.run.end + 90]),
    ran_long_before_its_start=lambda c: shift(c.record, -900),
    ran_long_after_its_end=lambda c: shift(c.record, 900),
    record_of_an_unknown_job=lambda c: second_record(c, 0, 1, job="999.0"),
    record_of_another_task=lambda c: c.record.update(task="other"),
    inherited_a_profile=lambda c: c.record.update(inherited=True),
    lost_run_completed_at_a_shut_gate=lambda c: c.need(
        [one for one in c.case["attempts"] if one["job"] == c.victim.name and not one["completed"]]
    )[0].update(completed=True),
    output_missing=lambda c: c.output.unlink(),
    output_empty=lambda c: c.output.write_text(""),
    output_all_nuls=lambda c: c.output.write_bytes(bytes(512)),
    output_cut_short=lambda c: c.output.write_text(c.output.read_text()[:-10]),
    output_with_more_after_the_token=lambda c: c.output.write_text(c.output.read_text() + "more\n"),
    output_of_another_task=lambda c: shutil.copy(
        min(set(c.output.parent.glob(f"{c.record['task'][:3]}*.out")) - {c.output}), c.output
    ),
    starter_ran_it_once_more=lambda c: c.say(
        c.node,
        "StarterLog.slot9",
        f"Starting a VANILLA universe job with ID: {c.job.name}",
        "Create_Process succeeded, pid=9",
    ),
)
kinds(
    fault_long_before=lambda c: move_fault(c, -900),
    fault_long_after=lambda c: move_fault(c, 900),
    fault_on_the_manager=lambda c: move_fault(c, node="cm"),
    fault_excuses_no_rerun=lambda c: without_tickets(c, "rerun"),
    fault_excuses_no_restart=lambda c: without_tickets(c, "restart"),
    fault_unconfirmed=lambda c: c.fault.update(confirmed=False),
    fault_never_injected=lambda c: c.fault.update(start=None),
    fault_not_undone=lambda c: c.fault.update(undone=False),
    fault_unrecorded=lambda c: (c.need(c.fault), c.case.update(faults=[])),
    rerun_against_a_promise=lambda c: (c.need(c.victim), c.case.update(promises=["no_rerun"])),
    no_reconnect_against_a_promise=lambda c: (c.need(c.victim), c.case.update(promises=["reconnect"])),
    slower_than_promised=lambda c: (c.need(c.fault), c.case.update(recovers_within=0.01)),
    watched_folder_never_listed=lambda c: c.case.update(watched=["/scratch"]),
    own_check_not_at_hand=lambda c: c.case.update(checks=["no_core_files"]),
    own_assertion_failed=lambda c: c.case.update(assertions=["1 != 2"]),
    harness_had_a_problem=lambda c: c.case.update(problems=["A node didn't answer."]),
    submit_rejected=lambda c: c.case.update(rejected="refused"),
    nothing_submitted=lambda c: c.case.update(submissions=[]),
    never_settled=lambda c: c.case.update(settled=False),
    no_opening_canary=lambda c: c.case.update(opening_canary=None),
    opening_canary_failed=lambda c: c.case["opening_canary"].update(finished=False),
    no_closing_canary=lambda c: c.case.update(closing_canary=None),
    closing_canary_failed=lambda c: c.case["closing_canary"].update(finished=False),
    lag_unmeasured=lambda c: c.case.update(lag=None),
    starved=lambda c: c.case.update(lag=9),
    no_first_snapshot=lambda c: setattr(c, "before", None),
    no_last_snapshot=lambda c: setattr(c, "after", None),
    node_left_out_of_the_snapshot=lambda c: c.after["nodes"].pop(c.node),
    no_process_seen=lambda c: c.state().update(processes=[]),
    **{
        f"ended_by_{name}": lambda c, name=name: c.case.update(ending=name)
        for name in ("unfinished", "timers_expired", "timeout", "interrupted")
    },
    **{
        f"{probe}_unread": lambda c, probe=probe: c.state().update({probe: None})
        for probe in ("processes", "scratch", "belongings")
    },
)
kinds(
    job_process_left=lambda c: c.add_process("python3", "slot1_1", job=c.job.name, tag=c.case["tag"]),
    untagged_process_of_a_run_account=lambda c: c.add_process("sleep", "slot1_1"),
    stopped_process_left=lambda c: c.add_process("sleep", "slot1_1", stopped=True),
    process_of_the_owner_on_the_access_point=lambda c: c.add_process("sh", "chaos", "ap"),
    root_process_that_names_a_job=lambda c: c.add_process(
        "sh", job=c.job.name, ppid=c.process("condor_startd")["pid"]
    ),
    orphan_of_root=lambda c: c.add_process("healthcheck"),
    second_orphan_of_a_usual_name=lambda c: c.add_process("sleep"),
    starter_left=lambda c: c.add_process("condor_starter"),
    shadow_left=lambda c: c.add_process("condor_shadow", node="ap"),
    dagman_left=lambda c: c.add_process("condor_dagman", "chaos", "ap"),
    startd_without_its_master=lambda c: c.process("condor_startd").update(ppid=1),
    slots_unread=lambda c: c.after.update(slots=None),
    no_slots=lambda c: c.after.update(slots=[]),
    slot_missing=lambda c: c.after["slots"].pop(),
    slot_lost_cores=lambda c: c.slot.update(Cpus=0),
    slot_lost_memory=lambda c: c.slot.update(Memory=1),
    slot_draining=lambda c: c.slot.update(Draining=True),
    dynamic_slot_left=lambda c: c.after["slots"].append(c.slot | {"Name": "slot1_9@x", "DynamicSlot": True}),
    **{
        f"slot_{state.lower()}": lambda c, state=state: c.slot.update(State=state)
        for state in ("Owner", "Drained", "Claimed", "Matched", "Preempting")
    },
    sandbox_left=lambda c: c.state()["scratch"].append(
        {"path": "/execute/dir_9", "job": c.job.name, "tag": c.case["tag"]}
    ),
    nameless_sandbox_left=lambda c: c.state()["scratch"].append({"path": "/execute/dir_9"}),
    spool_left=lambda c: c.state("ap")["scratch"].append(
        {"path": "/spool/2/0/cluster2.proc0.subproc0", "job": "2.0"}
    ),
    **{
        f"{kind}_left": lambda c, kind=kind: c.state()["belongings"].append(
            {"kind": kind, "name": "/run/lock/x", "account": "slot1_1"}
        )
        for kind in ("file", "shm", "semaphore", "message_queue")
    },
)


def daemon_damage(daemon, node, log):
    def place(copy):
        return node or copy.untouched

    def process(copy):
        return copy.process(f"condor_{daemon}", place(copy))

    return {
        f"{daemon}_down": lambda c: c.state(place(c))["processes"].remove(process(c)),
        f"{daemon}_stopped": lambda c: process(c).update(stopped=True),
        f"second_{daemon}": lambda c: c.add_process(f"condor_{daemon}", node=place(c)),
        f"{daemon}_has_a_new_pid": lambda c: process(c).update(pid=9999, started="late"),
        f"{daemon}_logs_a_new_start": lambda c: c.say(
            place(c), log, f"** condor_{daemon} (CONDOR_{daemon.upper()}) STARTING UP"
        ),
    }


def log_damage(name):
    return {
        f"{name}Log_deleted": lambda c: [path.unlink() for path in c.daemon_logs(name)],
        f"{name}Log_empty": lambda c: [path.write_text("") for path in c.daemon_logs(name)],
        f"{name}Log_all_nuls": lambda c: [
            path.write_bytes(bytes(path.stat().st_size)) for path in c.daemon_logs(name)
        ],
    }


for place in (
    ("master", None, "MasterLog"),
    ("startd", None, "StartLog"),
    ("procd", None, "ProcLog"),
    ("schedd", "ap", "SchedLog"),
    ("shared_port", "cm", "SharedPortLog"),
    ("collector", "cm", "CollectorLog"),
    ("negotiator", "cm", "NegotiatorLog"),
):
    kinds(**daemon_damage(*place))
for name in (
    "Master",
    "Sched",
    "Shadow",
    "Start",
    "Starter",
    "Collector",
    "Negotiator",
    "SharedPort",
    "Proc",
):
    kinds(**log_damage(name))
kinds(
    **{
        f"{name}Log_ends_after_its_banner": lambda c, name=name: [
            path.write_text("".join(path.read_text().splitlines(True)[:8])) for path in c.daemon_logs(name)
        ]
        for name in ("Sched", "Shadow", "Start", "Starter")
    },
    **{
        f"message_{entry.code}": lambda c, code=entry.code: c.say("ap", "SchedLog", w.TROUBLE[code])
        for entry in CATALOGUE
        if entry.severity == "error" and entry.patterns
    },
    crash_in_a_rotated_log=lambda c: c.say("ap", "SchedLog.old", w.ASSERTION),
    all_logs_of_a_node_deleted=lambda c: shutil.rmtree(c.folder / "nodes" / c.node / "log"),
)


def node_again(copy):
    """The last node's job is submitted and succeeds once more, by every witness but the starter."""
    old = copy.job.id.cluster
    for log in (
        {copy.log, copy.dag["nodes_log"]} if copy.submission["tasks"] else {copy.need(copy.dag and copy.log)}
    ):
        copy.events(
            lambda events: (
                events
                + [one.replace(f"({old:03}.", "(099.") for one in events if one[4:].startswith(f"({old:03}.")]
            ),
            log,
        )
    copy.history.append(copy.ad | {"ClusterId": 99})


def child_early(copy, log):
    copy.need(copy.dag["edges"])
    head = copy.head(0)
    copy.events(lambda events: sorted(events, key=lambda one: not one.startswith(head)), log)


def dagman_out(change):
    return lambda c: c.edit(c.dag["dagman_out"], change)


kinds(
    node_ran_twice=node_again,
    child_submitted_first=lambda c: child_early(c, c.dag["nodes_log"]),
    child_began_first_by_its_record=lambda c: (
        c.need(c.dag["edges"]),
        shift(c.record, -12),
        shift(
            next(
                one
                for one in c.case["attempts"]
                if one["completed"] and [one["task"], c.record["task"]] in c.dag["edges"]
            ),
            4,
        ),
    ),
    node_never_ran=lambda c: c.need(c.dag["nodes"]).append("forgotten"),
    edge_ignored=lambda c: c.dag["edges"].append(c.need(c.dag["edges"])[0][::-1]),
    nodes_log_deleted=lambda c: (c.folder / c.dag["nodes_log"]).unlink(),
    nodes_log_lacks_an_end=lambda c: c.drop(5, log=c.dag["nodes_log"]),
    dagman_log_deleted=lambda c: (c.need(c.dag), (c.folder / c.submission["event_log"]).unlink()),
    dagman_has_no_end_event=lambda c: (
        c.need(c.dag),
        c.drop(5, job=c.account.jobs[0], log=c.submission["event_log"]),
    ),
    dagman_restarted=lambda c: (c.need(c.dag), c.lose_a_run(EVICTED, job=c.account.jobs[0])),
    dagman_still_queued=lambda c: (
        c.need(c.dag),
        c.after["queue"].append(dict(c.account.jobs[0].ad) | {"JobStatus": 2}),
    ),
    dagman_out_deleted=lambda c: (c.folder / c.dag["dagman_out"]).unlink(),
    inner_dagman_out_deleted=lambda c: [
        (c.folder / name).unlink() for name in c.need(c.account.logs.dagman_outs(c.job.submission)[1:])
    ],
    dagman_out_empty=lambda c: (c.folder / c.dag["dagman_out"]).write_text(""),
    dagman_never_exited=dagman_out(lambda text: text[: text.rindex("****")]),
    dagman_exited_with_1=dagman_out(
        lambda text: text.replace("EXITING WITH STATUS 0", "EXITING WITH STATUS 1")
    ),
    dagman_counts_a_failed_node=dagman_out(lambda text: re.sub(r"(?m)0( +0)$", r"1\1", text)),
    dagman_asserted=dagman_out(lambda text: text + w.daemon(w.ASSERTION).decode()),
    script_never_ran=lambda c: c.edit(
        c.need(c.dag.get("scripts_log")), lambda text: text.replace("post node2\n", "")
    ),
    script_never_ran_though_the_disk_was_full_long_before=lambda c: (
        DAMAGE["script_never_ran"](c),
        c.fault["excuses"].append({"effect": "lost_event", "node": "ap", "start": 1, "end": 2}),
    ),
    post_script_failed=lambda c: c.events(
        lambda events: [
            one.replace("value 0", "value 1") if one.startswith(c.head(16)) else one for one in events
        ],
        c.dag["nodes_log"],
    ),
)

LEGAL = {
    "Events are written at least once.": lambda c: c.events(
        lambda events: [*events, next(one for one in reversed(events) if one.startswith(c.head(5)))]
    ),
    "Image sizes and file transfers change no state, and DAGMan's own log leaves them out.": lambda c: c.drop(
        6, 40
    ),
    "A job may be suspended and continued by its node's policy.": lambda c: c.before_end(
        c.event(10, "Job was suspended.", c.run.end), c.event(11, "Job was unsuspended.", c.run.end)
    ),
    "A job that reconnects has lost nothing.": lambda c: c.before_end(
        c.event(22, "Job disconnected", c.run.end), c.event(23, "Job reconnected", c.run.end)
    ),
    "A wrong duration spoils reports and no job, so it is a warning.": lambda c: c.ad.update(
        RemoteWallClockTime=10**9
    ),
    "Daemons fork workers, which end by themselves.": lambda c: c.add_process(
        "condor_schedd", node="ap", ppid=c.process("condor_schedd", "ap")["pid"]
    ),
    "A startd's cron script may be running at any moment.": lambda c: c.add_process(
        "healthcheck", ppid=c.process("condor_startd")["pid"]
    ),
}
"""What looks like damage and is none, by the reason."""
