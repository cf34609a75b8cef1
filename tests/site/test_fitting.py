import pytest

from chaos.model.case import Override
from chaos.model.topology import Role
from chaos.pool.differences import replaces, sentences
from chaos.pool.settings import NodeSettings
from chaos.providers.spec import PoolSpec
from chaos.scenario.changes import PoolChange
from chaos.site import access
from chaos.site.fitting import fit
from chaos.site.names import name_nodes, with_collector_names
from chaos.site.paths import Use, named_paths
from chaos.site.reading import parse
from tests.site.made import reading

ROLES = {"cm": Role.MANAGER, "ap": Role.SUBMIT, "ep1": Role.EXECUTE, "ep2": Role.EXECUTE}
NAMES = {Role.MANAGER: ["m.s.test"], Role.SUBMIT: ["a.s.test"], Role.EXECUTE: ["w09.s.test", "w10.s.test"]}
NETWORK = "10.213.0.0/16"


def nodes(names=NAMES):
    return list(name_nodes(names, ROLES, "chaos.test").values())


def changes(own, role=Role.EXECUTE, **defaults):
    read = reading({"CONDOR_HOST": "m.s.test", "COLLECTOR_HOST": "m.s.test"} | own, **defaults)
    fitted = fit(read, role, nodes(), {}, network=NETWORK, cpus=4)
    return {name: value for _, settings in fitted.changes for name, value in settings.items()}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (NAMES, "m.s.test a.s.test w09.s.test w10.s.test"),
        (NAMES | {Role.EXECUTE: ["w09.s.test"]}, "m.s.test a.s.test w09.s.test w10.s.test"),
        ({role: ["one.s.test"] for role in Role}, "one.s.test ap.s.test ep1.s.test ep2.s.test"),
        ({}, "cm.chaos.test ap.chaos.test ep1.chaos.test ep2.chaos.test"),
    ],
)
def test_every_node_gets_a_name_of_its_own(names, expected):
    assert [node.name for node in nodes(names)] == expected.split()


def test_the_manager_answers_to_the_alias_in_the_configuration():
    readings = {Role.SUBMIT: reading({"COLLECTOR_HOST": "Pool.s.test:9620?sock=c, 10.1.1.1, a.s.test"})}
    named = with_collector_names(name_nodes(NAMES, ROLES, "chaos.test"), readings)
    assert named["cm"].names == ("m.s.test", "pool.s.test")


def test_a_list_that_leaves_a_named_host_out_stays_as_it_is():
    assert access.admissions(reading({"ALLOW_ADVERTISE_STARTD": "c@s/w09.s.test"}), nodes(), NETWORK) == {}


def test_a_node_that_stands_for_a_host_gets_that_hosts_rights_and_no_more():
    lists = {
        "ALLOW_DAEMON": "c@s/w09.s.test, c@s/a.s.test",
        "ALLOW_NEGOTIATOR": "c@s/m.s.test",
        "ALLOW_READ": "*",
    }
    added = access.admissions(reading(lists), nodes(NAMES | {Role.EXECUTE: ["w09.s.test"]}), NETWORK)
    assert added == {"ALLOW_DAEMON": ["c@s/w10.s.test"]}


@pytest.mark.parametrize(
    ("entry", "user"),
    [("192.0.2.*", "*"), ("192.0.2.0/24", "*"), ("c@s/192.0.2.0/24", "c@s"), ("127.0.0.1", None)],
)
def test_an_address_of_the_sites_stands_for_the_pools(entry, user):
    added = access.admissions(reading({"ALLOW_WRITE": entry}), nodes(), NETWORK)
    assert added == ({"ALLOW_WRITE": [f"{user}/{NETWORK}"]} if user else {})


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("FS, PASSWORD", None), ("SSL", "IDTOKENS"), ("FS,KERBEROS,ANONYMOUS", "FS, IDTOKENS, ANONYMOUS")],
)
def test_only_methods_that_need_the_sites_credentials_are_replaced(theirs, ours):
    name = "SEC_DAEMON_AUTHENTICATION_METHODS"
    assert access.methods(reading({name: theirs})).get(name) == ours


def test_a_token_is_for_whom_the_lists_admit():
    readings = dict.fromkeys(Role, reading({"ALLOW_DAEMON": "svc@s/*", "ALLOW_ADVERTISE_SCHEDD": "condor@*"}))
    assert access.daemon_identity(Role.EXECUTE, readings, "s") == "svc@s"
    assert access.daemon_identity(Role.EXECUTE, {Role.MANAGER: reading({})}, "s") == "condor@s"


def test_what_a_container_allows_is_left_alone():
    own = {
        "EXECUTE": "/x",
        "SPOOL": "/y",
        "START": "false",
        "ALLOW_READ": "*.s.test",
        "DAEMON_LIST": "MASTER, STARTD",
    }
    assert not changes(own).keys() & {*own, "CONDOR_HOST", "COLLECTOR_HOST"}


@pytest.mark.parametrize(
    ("name", "theirs", "ours"),
    [
        ("STARTD.NETWORK_INTERFACE", "eth7", "*"),
        ("COLLECTOR_HOST", "192.0.2.1:9620", "m.s.test:9620"),
        ("COLLECTOR_HOST", "m.s.test, spare.s.test", "m.s.test"),
        ("FLOCK_TO", "far.test", ""),
        ("DAEMON_LIST", "MASTER COLLECTOR SCHEDD STARTD HAD", "MASTER STARTD"),
        ("STARTD_LOG", "SYSLOG", "$(LOG)/StartLog"),
        ("USE_PID_NAMESPACES", "True", "false"),
    ],
)
def test_what_it_does_not_allow_is_replaced(name, theirs, ours):
    assert changes({name: theirs}, STARTD_LOG="$(LOG)/StartLog")[name] == ours


def test_slots_of_a_bigger_machine_get_the_cores_and_memory_that_they_name():
    layout = {"SLOT_TYPE_1": "cpus=8, mem=16000", "NUM_SLOTS_TYPE_1": "2", "SLOT_TYPE_2": "cpus=1/4"}
    made = changes(layout | {"RESERVED_MEMORY": "1000"}, DETECTED_MEMORY="4096")
    assert (made["NUM_CPUS"], made["MEMORY"]) == ("16", "33000")


def test_a_path_counts_only_where_it_is_used():
    read = reading(
        {
            "USER_JOB_WRAPPER": "/w",
            "STARTD_CRON_JOBLIST": "on",
            "STARTD_CRON_ON_EXECUTABLE": "/on",
            "STARTD_CRON_ON_ARGS": "--list=/list",
            "STARTD_CRON_OFF_EXECUTABLE": "/off",
            "SEC_PASSWORD_FILE": "/key",
        }
    )
    uses = {role: {one.path: one.use for one in named_paths(read, role)} for role in Role}
    assert uses[Role.EXECUTE] == {
        "/w": Use.PROGRAM,
        "/on": Use.PROGRAM,
        "/list": Use.OTHER,
        "/key": Use.SECRET,
    }
    assert uses[Role.SUBMIT] == {"/key": Use.SECRET}


def test_the_lines_of_a_block_are_not_settings():
    block = "RULE @=end\nA = 1\n@end\n"
    verbose = f"{block} # at: /etc/condor/config.d/x, line 3\n # expanded: \n #   A = 1\n"
    verbose += "B = $(C)\n # at: <Default>\n"
    read = parse(verbose, f"{block}B = 2\n# Contributing configuration file(s):\n#\t/etc/condor/config.d/x\n")
    assert {name: read[name] for name in read.settings} == {"RULE": "A = 1", "B": "2"}
    assert (read.own, read.sources) == ({"RULE"}, ("/etc/condor/config.d/x",))


@pytest.mark.parametrize(
    ("name", "theirs", "ours", "differs"),
    [
        ("ENABLE_IPV6", "False", "false", False),
        ("DAEMON_LIST", "MASTER, DEFRAG", "$(DAEMON_LIST) COLLECTOR", False),
        ("DAEMON_LIST", "MASTER, DEFRAG", "MASTER DEFRAG COLLECTOR", False),
        ("DAEMON_LIST", "MASTER, HAD", "MASTER", True),
        ("SPOOL", "/Spool", "/spool", True),
        ("ALLOW_WRITE", "*.s.test", "*", True),
    ],
)
def test_only_a_real_difference_counts(name, theirs, ours, differs):
    assert replaces(name, theirs, ours) is differs


def test_a_difference_is_said_once_with_both_values():
    made = [Override(role, "UPDATE_INTERVAL", "4", "short timers", "240") for role in Role]
    assert sentences(made, defaults=True) == [
        "The timers were short, so UPDATE_INTERVAL was 4 instead of 240."
    ]


@pytest.mark.parametrize(
    ("cgroup", "orphans", "stand_in"), [("h", True, True), ("h", False, False), ("", True, False)]
)
def test_run_accounts_stand_in_only_for_cgroups_that_a_case_needs(cgroup, orphans, stand_in):
    fitted = fit(reading({"BASE_CGROUP": cgroup}), Role.EXECUTE, nodes(), {}, network=NETWORK, cpus=4)
    settings = NodeSettings(PoolSpec(site="s"), PoolChange(orphans=orphans), Role.EXECUTE, fitted)
    assert ("SLOT1_1_USER" in settings.text()) is stand_in
