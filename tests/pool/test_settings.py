from chaos.model.case import Role
from chaos.pool.settings import NodeSettings
from chaos.pool.tables import ByRole
from chaos.pool.timers import Timers
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange


def overrides(spec, role=Role.EXECUTE):
    return {item.name: item for item in NodeSettings(spec, PoolChange(), role).overrides()}


def test_the_record_says_which_of_the_users_settings_were_replaced(tmp_path):
    (tmp_path / "10-site").write_bytes(
        "CONDOR_HOST = prod\r\nUPDATE_INTERVAL = 600\r\nNUM_CPUS = 8\r\n".encode("utf-16")
    )
    for skipped in ("10-site~", "20-make.sh", "20-make.py", "20-make.pl"):
        (tmp_path / skipped).write_text("CONDOR_HOST = unread")
    made = overrides(PoolSpec(config_dirs=ByRole(execute=str(tmp_path))))
    assert (made["CONDOR_HOST"].replaced, made["UPDATE_INTERVAL"].replaced) == ("prod", "600")
    assert "NUM_CPUS" not in made


def test_stock_timers_leave_every_timer_alone():
    assert {item.reason for item in overrides(PoolSpec()).values()} >= {"short timers"}
    assert not [
        name for name in overrides(PoolSpec(timers="stock")) if "INTERVAL" in name or "TIMEOUT" in name
    ]


def test_short_timers_leave_a_shadow_its_stock_look_for_the_schedd():
    made = overrides(PoolSpec())
    assert (made["PARENT_CHECK_INTERVAL"].value, made["SHADOW.PARENT_CHECK_INTERVAL"].value) == ("2", "120")


def test_a_longer_lease_keeps_its_proportion_to_the_keep_alives():
    made = NodeSettings(PoolSpec(), PoolChange(lease=2400), Role.SUBMIT).overrides()
    assert [item.value for item in made if item.name == "ALIVE_INTERVAL"] == ["300"]
    assert overrides(PoolSpec())["ALIVE_INTERVAL"].value == "10"


def test_the_pool_files_configuration_is_read_last():
    spec = PoolSpec(config=ByRole(all="UPDATE_INTERVAL = 7"))
    change = PoolChange(config={"all": "UPDATE_INTERVAL = 8"})
    files = NodeSettings(spec, change, Role.MANAGER).files()
    last = files["/etc/condor/config.d/zzzz-chaos"].split()[-1]
    assert files[last].strip() == "UPDATE_INTERVAL = 7"


def test_deadlines_follow_the_slowest_node():
    timers = Timers.of(
        [{"JOB_DEFAULT_LEASE_DURATION": "20"}, {"JOB_DEFAULT_LEASE_DURATION": "(60 * 60) + 5"}]
    )
    assert timers.lease == 3605
    assert timers.patience > timers.lease + timers.matchmaking
