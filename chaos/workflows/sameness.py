"""Whether two stored findings are the same failure, also where one is older than identities.

The first release stored only a sentence. Its wording and its codes are a file format now, and are fixed here.
"""

import re

from chaos.checks.rules.identity import cause, identity
from chaos.model.findings import Finding

_SENTENCE = re.compile(
    r"(?:A daemon|(?P<dagman>DAGMan)|[Tt]he (?P<daemon>\S+)) [^:]*?"
    r"(?: \(signal (?P<signal>\d+)\))?(?:, \d+ times)?(?:: (?P<detail>.*)|\.?)"
)
_ABOUT_A_DAEMON = frozenset(
    """
    assertion child_hung crash crash_loop daemon_down daemon_exit daemon_hung daemon_killed dag_bad_event
    dag_log_damaged dag_lost_track dag_nodes_unknown dag_out_of_order event_not_written exception
    forced_requeue global_event_not_written hive_load_failed hive_unload_failed job_queue_corrupt
    job_queue_cut_short job_queue_write_failed log_write_failed out_of_descriptors parallel_shadow_assertion
    procd_died procd_error procd_failed procd_family_lost procd_register_failed profile_delete_failed
    reconnect_refused shadow_killed shadow_unknown_exit starter_killed
    """.split()  # noqa: SIM905
)
_FIRST_CODES = _ABOUT_A_DAEMON | frozenset(
    """
    belongings_left canary_failed child_before_parent claim_held cluster_no_end cut_event daemon_outlived_job
    daemon_stopped dag_failed dag_incomplete digest_left dynamic_slot_left ends_differ failed held
    held_after_end history_disagrees id_reused lost_end lost_to_upgrade never_matched no_end no_events
    no_submit node_forgotten not_in_history not_reconnected old_profile output_refused process_left
    profile_abandoned profile_inherited ran_after_end ran_twice_at_once ran_while_held released_unheld removed
    repeated_end repeated_submit rerun resources_lost running_without_shadow scratch_left slot_missing
    still_draining stopped_process_left stuck suspended_without_shadow torn_event
    unexplained_bytes waits_for_gone_job wrong_output
    """.split()  # noqa: SIM905
)


def _known_identity(finding: Finding) -> str | None:
    if finding.identity:
        return finding.identity
    if finding.code not in _ABOUT_A_DAEMON or not (said := _SENTENCE.fullmatch(finding.summary)):
        return None
    line = finding.proofs[0].text if finding.proofs else ""
    return identity(
        finding.signature,
        "dagman" if said["dagman"] else said["daemon"],
        cause(finding.code, said["detail"], line) if said["detail"] else "",
        int(said["signal"] or 0),
    )


def identity_of(finding: Finding) -> str:
    return _known_identity(finding) or finding.signature


def same(one: Finding, other: Finding) -> bool:
    identities = _known_identity(one), _known_identity(other)
    return one.signature == other.signature and (None in identities or identities[0] == identities[1])


def could_have_told(earlier: Finding, finding: Finding) -> bool:
    """Whether the release that wrote `earlier` looked for the likes of `finding`."""
    return bool(earlier.identity) or not finding.identity or finding.code in _FIRST_CODES
