"""What is submitted for Windows nodes, as HTCondor's own bindings read it."""

from types import SimpleNamespace

import pytest

from chaos import workloads
from chaos.engine.submitting import nodes_for
from chaos.model.errors import InputError, Unsupported
from chaos.workloads.base import Site
from chaos.workloads.canary import Canary

WINDOWS_FOLDER = r"C:\ProgramData\htcondor-chaos\t1"


def sites(folder):
    windows = Site("t1", str(folder), WINDOWS_FOLDER, ["win1"], "windows")
    return windows, Site("t1", str(folder), "/state/t1", ["ep1", "ep2"], "linux", [windows])


@pytest.fixture
def job_ads(tmp_path, monkeypatch):
    monkeypatch.setenv("CONDOR_CONFIG", "ONLY_ENV")
    monkeypatch.chdir(tmp_path)
    htcondor = pytest.importorskip("htcondor2")

    def ads(bundle):
        for name, data in bundle.files.items():
            (tmp_path / name).write_bytes(data)
        return [job_ad(htcondor, job) for job in htcondor.Submit(bundle.files[bundle.main].decode()).jobs()]

    return ads
