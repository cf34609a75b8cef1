"""The values of `clock`, in pool files and on the command line."""

import copy
import pickle

import pytest

from chaos.model.errors import InputError
from chaos.pool import pace
from chaos.providers import provider_for
from chaos.providers.docker import provider
from chaos.providers.spec import PoolSpec, load_pool


def load(tmp_path, text, **options):
    (tmp_path / "mine.toml").write_text(f'extends = "default"\nclock = {text}\n')
    return load_pool(str(tmp_path / "mine.toml"), **options)


@pytest.mark.parametrize(("text", "rate", "required"), [('"jump"', 1, True), ('["jump", 7]', 7, False)])
def test_a_jump_counts_as_its_rate_and_survives_being_copied(tmp_path, text, rate, required):
    spec = load(tmp_path, text)
    dumped = PoolSpec.model_validate(spec.model_dump(mode="json"))
    for one in (spec, dumped, copy.deepcopy(spec), pickle.loads(pickle.dumps(spec))):
        assert isinstance(one.clock, pace.Jump) and (one.clock * 2, one.clock.required) == (
            rate * 2,
            required,
        )


def test_a_number_keeps_its_meaning_whatever_the_pool_prefers(tmp_path):
    spec = load(tmp_path, '["jump", 7]')
    assert pace.is_real(spec.model_copy(update={"clock": 1}).clock)
    assert type(load(tmp_path, '["jump", 7]', clock=7).clock) is int


@pytest.mark.parametrize(
    "text", ['"Jump"', '["jump"]', '["jump", 0]', '["jump", "x"]', '[7, "jump"]', "true"]
)
def test_any_other_value_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"mine\.toml: clock: Input should be"):
        load(tmp_path, text)


@pytest.mark.parametrize("text", ["0", "1001", "-1", "1.5", "fast", "", "²"])
def test_the_option_takes_only_a_rate_or_jump(text):
    with pytest.raises(ValueError, match="neither"):
        pace.from_option(text)


def test_where_time_cant_jump_a_wish_is_dropped_aloud_and_a_demand_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(provider.DockerProvider, "why_no_jumps", lambda _: "the engine is Podman")
    monkeypatch.setattr(provider.DockerProvider, "prepare", lambda _: None)
    said = []
    provider_for(load(tmp_path, '["jump", 7]'), said.append)
    assert said == ["The clock can't jump here: the engine is Podman. It runs at 7x."]
    with pytest.raises(InputError, match=r"the engine is Podman\. Give a rate"):
        provider_for(load(tmp_path, '"jump"'), said.append)
