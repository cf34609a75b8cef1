"""The [kubernetes] table, and what a pod can be given. Neither needs the client."""

from dataclasses import dataclass

import pytest

from chaos.model.errors import InputError, Unsupported
from chaos.providers.kubernetes.portable import require_portable
from chaos.providers.spec import load_pool
from chaos.scenario.changes import PoolChange

TABLE = {"context": '"lab"', "namespace": '"chaos"', "registry": '"127.0.0.1:1/team"'}


@pytest.fixture
def load(pool_file):
    def load_it(before="", **keys):
        lines = (f"{key} = {value}" for key, value in (TABLE | keys).items() if value)
        return load_pool(str(pool_file("\n".join([before, "[kubernetes]", *lines]))))

    return load_it


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"context": None}, "kubernetes.context is missing"),
        ({"namespace": None}, "kubernetes.namespace is missing"),
        ({"registry": None}, "kubernetes.registry is missing"),
        ({"namespace": '"../other"'}, "kubernetes.namespace: should be a name"),
        ({"registry": '"https://127.0.0.1:1"'}, "with no https://"),
        ({"registry": '"team"'}, "a registry's host"),  # which Docker would take for an account on its hub
        ({"cpu_request": "1"}, "cores in quotes"),
        ({"memory_request": '"256m"'}, "a size in quotes"),
        ({"expires_after": "5"}, "kubernetes.expires_after"),
        ({"kubeconfig": '"nowhere"'}, "kubernetes.kubeconfig: there is no file"),
        ({"namepsace": '"chaos"'}, "Did you mean 'namespace'"),
    ],
)
def test_a_mistake_is_named(load, keys, message):
    with pytest.raises(InputError, match=message):
        load(**keys)


def test_what_a_pod_cannot_have_skips_the_case(load):
    require_portable(load(), PoolChange({"all": "A = 1"}, lease=60, shared_file_system=False))
    for spec, change, named in (
        (load(), PoolChange(cgroups=True), "cgroups"),
        (load('clock = "jump"'), PoolChange(), "a clock that jumps"),
        (load("[docker]\nccb = true"), PoolChange(), "ccb"),
        (load(), PoolChange(wishes=("shared_file_system",)), "shared_file_system"),
    ):
        with pytest.raises(Unsupported, match=named):
            require_portable(spec, change)


def test_so_does_what_it_has_never_heard_of(load):
    @dataclass(frozen=True)
    class Later(PoolChange):
        tape_robot: bool = False

    require_portable(load(), Later())
    with pytest.raises(Unsupported, match="tape_robot"):
        require_portable(load(), Later(tape_robot=True))
