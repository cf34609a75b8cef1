"""Passing evidence of jobs that checkpoint, have GPUs or are spooled no longer passes once it is damaged."""

import shutil

import pytest

from chaos.checks.judge import judge
from chaos.model.findings import verdict_of
from tests.checks.logged import unpack
from tests.checks.mutation.copies import Copy


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    unpack("passing-kinds.tar.xz", folder)
    return folder


def records(copy, job):
    return sorted(
        (one for one in copy.case["attempts"] if one["job"] == job.name), key=lambda one: one["alive"]
    )


def resumed(step):
    return lambda copy: records(copy, copy.victim)[-1].update(resumed=step)


def lost_before_the_gate(step):
    """Only its two uploads show how far the first run got."""

    def damage(copy):
        copy.case["attempts"].remove(records(copy, copy.victim)[0])
        resumed(step)(copy)

    return damage


def upload_failed(copy):
    stay = copy.victim.runs[0].stays[0]
    copy.edit(
        f"nodes/{stay.node}/log/StarterLog.{stay.slot}",
        lambda text: text.replace(
            "Create_Process succeeded", "Failed to transfer checkpoint.\nCreate_Process succeeded"
        ),
    )
    resumed(0)(copy)


def given(*gpus):
    return lambda copy: copy.record.update(gpus=gpus)


def shares_a_gpu(copy):
    others = (one for one in copy.case["attempts"] if one["gpus"] and one["job"] != copy.job.name)
    neighbour = next(one for one in others if one["node"] == copy.record["node"] and one["completed"])
    end = copy.record["alive"][-1][1]
    for one in (neighbour, copy.record):
        one.update(gpus=copy.record["gpus"], alive=[[one["alive"][0][0], end + 4]])


def whole_name(copy):
    copy.record["gpus"] = [f"{copy.record['gpus'][0][:12]}-4445-5667-899a-abbccddeeff0"]


def gpus_unseen(attribute):
    return lambda copy: [ad.pop(attribute, None) for ad in copy.before["slots"]]


def in_a_dynamic_slot(copy):
    copy.slot["GPUs"] -= 1
    copy.after["slots"].append(copy.slot | {"Name": "slot1_9", "DynamicSlot": True, "GPUs": 1, "Cpus": 0})


DAMAGE = {
    "starts_from_nothing": ("checkpointing", resumed(0), "jobs/checkpoint_lost"),
    "starts_from_an_older_one": ("checkpointing", resumed(1), "jobs/checkpoint_lost"),
    "lost_early_and_starts_from_nothing": ("checkpointing", lost_before_the_gate(0), "jobs/checkpoint_lost"),
    "does_not_say_where_it_began": ("checkpointing", resumed(None), "jobs/no_attempt_record"),
    "no_gpu": ("gpu", given(), "allocations/wrong_gpus"),
    "a_gpu_that_is_not_there": ("gpu", given("0"), "allocations/wrong_gpus"),
    "two_gpus": ("gpu", given("GPU-a0223334", "GPU-b1223334"), "allocations/wrong_gpus"),
    "one_gpu_for_two_jobs": ("gpu", shares_a_gpu, "allocations/gpu_shared"),
    "a_gpu_has_vanished": ("gpu", lambda c: c.slot.update(GPUs=c.slot["GPUs"] - 1), "allocations/gpu_held"),
    "no_gpu_is_counted": ("gpu", lambda c: c.slot.pop("GPUs"), "allocations/gpu_held"),
    "a_gpu_stays_in_a_dynamic_slot": ("gpu", in_a_dynamic_slot, "allocations/gpu_held"),
    "no_count_at_the_baseline": ("gpu", gpus_unseen("GPUs"), "allocations/probe_failed"),
    "no_names_at_the_baseline": ("gpu", gpus_unseen("AssignedGPUs"), "allocations/probe_failed"),
    "output_not_fetched": ("spooled", lambda c: c.output.unlink(), "jobs/wrong_output"),
    "no_end_event": ("spooled", lambda c: c.drop(5), "events/lost_end"),
}
LEGAL = {
    **{
        f"The recorded case {case} is sound.": (case, lambda c: None)
        for case in ("checkpointing", "gpu", "spooled")
    },
    "The second upload may not have ended.": ("checkpointing", lost_before_the_gate(1)),
    "HTCondor lets a job go on after an upload that a fault has cut short.": ("checkpointing", upload_failed),
    "A job may be given its GPU's whole name.": ("gpu", whole_name),
}


def findings_after(damage, case, folder):
    copy = Copy(shutil.copytree(case, folder / "copy"))
    damage(copy)
    return judge(copy.saved())


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_never_passes(recorded, tmp_path, kind):
    case, damage, signature = DAMAGE[kind]
    findings = findings_after(damage, recorded / case, tmp_path)
    assert verdict_of(findings) != "pass"
    assert signature in {one.signature for one in findings}


@pytest.mark.parametrize("reason", LEGAL)
def test_what_is_legal_still_passes(recorded, tmp_path, reason):
    case, change = LEGAL[reason]
    assert verdict_of(findings_after(change, recorded / case, tmp_path)) == "pass"
