import pytest

from chaos.model.errors import InputError, PoolError, Unsupported
from chaos.pool.power import PowerState
from chaos.providers.existing.command import CommandMachine, CommandSettings


@pytest.fixture
def machine(tmp_path):
    def make(timeout=30, **scripts):
        commands = {key: ("sh", "-c", text) for key, text in scripts.items()}
        return CommandMachine("vm", CommandSettings(folder=tmp_path, timeout=timeout, **commands))

    return make


def test_a_change_is_awaited_and_not_repeated(machine, tmp_path):
    (tmp_path / "state").write_text("Off\r\n")
    vm = machine(
        state="echo Checking; cat state",
        up="echo up >> log; echo Starting > state; (sleep 0.2; echo Running > state) >/dev/null 2>&1 &",
        kill="echo kill >> log; echo poweroff > state",
        revert="echo revert >> log",
    )
    vm.revert()
    for switch, state in ((vm.start, PowerState.RUNNING), (vm.kill, PowerState.OFF)):
        switch()
        assert vm.state() is state
        switch()
    assert (tmp_path / "log").read_text().split() == ["revert", "up", "kill"]


def test_an_orderly_shutdown_never_stands_in_for_the_plug(machine):
    with pytest.raises(Unsupported, match="no 'kill' command"):
        machine(down="true").kill()


def test_the_address_is_awaited(machine):
    assert machine(address="[ ! -e asked ] || printf '127.0.0.2\\r\\n'; touch asked").address() == "127.0.0.2"


@pytest.mark.parametrize(
    ("scripts", "call", "message"),
    [
        ({"up": "echo no licence >&2; exit 3"}, "start", "the up command exited with status 3: no licence"),
        ({"up": "sleep 600", "timeout": 2}, "start", "didn't end within 2 s"),
        ({"kill": "true", "state": "echo running", "timeout": 2}, "kill", "still not off"),
        ({"state": "echo fine"}, "state", "must print running, paused or off"),
        ({"address": "echo IP: none"}, "address", "must print only the address"),
    ],
)
def test_a_command_that_fails_says_so(machine, scripts, call, message):
    with pytest.raises(PoolError, match=message):
        getattr(machine(**scripts), call)()


def test_a_string_is_not_taken_for_a_list():
    with pytest.raises(InputError, match="Give a list"):
        CommandMachine("vm", CommandSettings(up="vagrant up"))
