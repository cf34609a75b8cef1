"""Sites and configurations for the tests."""

import shutil

from chaos.site.reading import Reading, Setting
from tests.command import ROOT

OBSERVATORY = ROOT / "sites" / "observatory"


def observatory(tmp_path, files=None):
    """A copy of the example, with `files` added, or removed where their text is None."""
    folder = shutil.copytree(OBSERVATORY, tmp_path / "site")
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink() if text is None else (folder / name).write_text(text)
    return folder


def reading(own, **defaults):
    stock = {
        "LOG": "/var/log/condor",
        "HISTORY": "/h",
        "DAEMON_LIST": "MASTER",
        "SBIN": "/usr/sbin",
    } | defaults
    settings = {name: Setting(value, value, default=value) for name, value in stock.items()}
    for name, value in own.items():
        settings[name.upper()] = Setting(value, value, "/etc/condor/config.d/site", 1, stock.get(name, ""))
    return Reading(settings, ("/etc/condor/condor_config",), frozenset(map(str.upper, own)))
