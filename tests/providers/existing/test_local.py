"""The harness runs on the access point itself, with Debian's builds of its libraries."""

import json
from importlib.metadata import distribution

import pytest

from chaos.providers.docker.archive import put_files
from tests.command import ROOT
from tests.providers.existing.farm import farm as new_farm

pytestmark = [pytest.mark.pool, pytest.mark.matrix]
_LIBRARIES = ("docker", "jinja2", "paramiko", "pydantic", "rich", "tenacity", "typer")


def test_an_ordinary_login_runs_a_case_through_sudo(tmp_path):
    with new_farm(tmp_path, packages=[f"python3-{name}" for name in _LIBRARIES]) as farm:
        here = {"name": "ap", "transport": "local", "roles": ["submit"], "submit_as": "chaos"}
        farm.pool_file(hosts=[here, "ep1", "ep2"])
        sources = (path for name in ("chaos", "experiments", "pools") for path in (ROOT / name).rglob("*"))
        files = {
            str(p.relative_to(ROOT)): p.read_bytes() for p in sources if p.is_file() and p.suffix != ".pyc"
        }
        files |= {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
        files["htcondor_chaos-0.dist-info/METADATA"] = (
            distribution("htcondor-chaos").read_text("METADATA").encode()
        )
        put_files(f"chaos-{farm.pool.tag}-ap", {f"/opt/harness/{name}": data for name, data in files.items()})
        before = farm.traces()
        script = (
            "cd /opt/harness; python3 -m chaos run 'kill_shadow[vanilla]' --pool farm.toml --yes --out ~/run"
        )
        ran = farm.pool.node("ap").host.run(["sh", "-c", script], user="admin", timeout=400)
        assert ran.status == 0, ran.text + ran.stderr.decode()
        (case,) = json.loads(farm.sh("ap", "cat ~admin/run/result.json"))["cases"]
        assert [(fault["node"], fault["confirmed"]) for fault in case["faults"]] == [("ap", True)]
        assert farm.traces() == before
