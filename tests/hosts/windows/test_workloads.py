"""What is submitted for Windows nodes, as HTCondor's own bindings read it."""

from types import SimpleNamespace

import pytest

from chaos import workloads
from chaos.engine.submitting import nodes_for
from chaos.model.errors import InputError, Unsupported
from chaos.workloads.base import Site
from chaos.workloads.canary import Canary
from tests.needs import bindings

WINDOWS_FOLDER = r"C:\ProgramData\htcondor-chaos\t1"
WINDOWS = Site("t1", "/work", WINDOWS_FOLDER, ["win1"], "windows")
MIXED = Site("t1", "/work", "/state/t1", ["ep1", "ep2"], "linux", [WINDOWS])


@pytest.fixture
def described(monkeypatch):
    monkeypatch.setenv("CONDOR_CONFIG", "ONLY_ENV")
    htcondor = bindings()

    def read(bundle, proc=0):
        text = bundle.files[bundle.main].decode().replace("$(Process)", str(proc))
        return htcondor.Submit(text)

    return read


def test_a_windows_job_is_a_batch_file_that_asks_for_a_profile(described):
    bundle = workloads.Vanilla(load_profile=True).bundle(WINDOWS)
    job = described(bundle)
    assert [job[key] for key in ("executable", "load_profile", "run_as_owner")] == [
        "job.bat",
        "true",
        "false",
    ]
    assert job["arguments"].startswith(f'"{WINDOWS_FOLDER} ') and "marker=1" in job["arguments"]
    assert 'OpSys == "WINDOWS"' in job["requirements"] and "job.ps1" in job["transfer_input_files"]
    assert all(line.endswith(b"\r\n") for line in bundle.files["job.bat"].splitlines(keepends=True))


def test_the_canary_of_a_mixed_pool_has_a_job_for_each_system(described):
    bundle = Canary().bundle(MIXED)
    assert [described(bundle, proc).expand("executable") for proc in (0, 1)] == ["job.py", "job.bat"]
    assert {"job.py", "job.bat", "job.ps1"} <= bundle.files.keys() and len(bundle.tasks) == 2


def test_a_profile_needs_windows():
    linux, windows = (
        SimpleNamespace(name=system, host=SimpleNamespace(os=system)) for system in ("linux", "windows")
    )
    mixed, plain = (
        SimpleNamespace(with_role=lambda _, nodes=nodes: nodes, job_nodes=nodes, topology=())
        for nodes in ([linux, windows], [linux])
    )
    assert nodes_for(mixed, workloads.Vanilla()) == [linux]
    assert nodes_for(mixed, workloads.Vanilla(load_profile=True)) == [windows]
    with pytest.raises(Unsupported, match="needs a Windows execute node"):
        nodes_for(plain, workloads.Vanilla(load_profile=True))
    with pytest.raises(InputError, match="is for Windows"):
        workloads.Vanilla(load_profile=True, system="linux")
