"""The synthetic machine's state: a folder that the stand-ins read afresh on each call.

machine.json      the registry, CIM and planted processes; see FRESH
C/                the drive C:
rules/  tasks/    firewall rules and scheduled tasks
journal           a line for each thing done to the machine
hooks/            optional programs that give effects to a real node: service-start, service-stop,
                  service-status (exits 0 if it runs), reboot, firewall (after each change of rules/)
registered/       on a real node, a file for each account that has a profile, with the name of its folder
loaded/           and for each whose hive is loaded
boot_seconds      optional, how long a real node takes to boot
msiexec.log       optional, makes the installer fail with this log
overrides.ps1     optional, loaded after the stand-ins
"""

import json
import os
import pwd
import shutil
from pathlib import Path

USER = "Administrator"
COMPUTER = "STANDIN"
SYSTEM = "S-1-5-18"
LOCAL = "S-1-5-21-1-2-3"
_SYSTEM_PROFILE = r"C:\Windows\system32\config\systemprofile"
_INBOUND = ("Allow", "Inbound")
WHOLE = ("folder", "hive", "profile_key", "profile")

FRESH = {
    "accounts": {f"{LOCAL}-500": USER},
    "hives": [".DEFAULT", SYSTEM],
    "hive_files": {},
    "held_hives": [],  # those that can't be unloaded
    "login": USER,
    "profiles_root": r"C:\Users",  # what the registry says
    "profile_keys": {SYSTEM: _SYSTEM_PROFILE},
    "profiles": {SYSTEM: _SYSTEM_PROFILE},
    "processes": [],  # planted ones: pid, ppid, name, user, and maybe command, started, stopped
    "owners": {},  # Windows names for the Linux accounts of real processes
    "firewall": True,
    "firewall_service": "Running",
    "foreign": [],  # folders that another user made
    "broken": [],  # CIM classes whose query fails
    "empty": [],  # CIM classes whose query finds nothing
}

_CONFIG = r"""# Configuration from machine: standin (synthetic)
EXECUTE = C:\Condor\execute
LOCAL_CONFIG_FILE = C:\Condor\condor_config.local
LOG = C:\Condor\log
SEC_TOKEN_SYSTEM_DIRECTORY = C:\Condor\tokens.d
SHARED_PORT = C:\Condor/bin/condor_shared_port.exe
SPOOL = C:\Condor\spool
""".replace("\n", "\r\n")

_WINDOWS_PROGRAMS = {
    "shutdown.exe": """echo "shutdown $*" >> journal
[ "$1" = /r ] || exit 0
[ ! -x hooks/reboot ] || exec hooks/reboot
exec bin/booted""",
    "booted": """date +%s > booted
for task in tasks/*.startup; do [ ! -e "$task" ] || echo 0 > "${task%.startup}.due"; done""",
    # Uninstalling keeps the configuration and the spool.
    "msiexec.exe": """printf '%s\\n' "msiexec $*" >> journal
[ ! -e msiexec.log ] || { cp msiexec.log C/ProgramData/htcondor-chaos/_installer; exit 67; }
[ "$1" = /i ] || exec rm installed
mkdir -p C/Condor/spool
touch installed C/Condor/condor_config C/Condor/condor_config.local""",
}
_SYNTHETIC_PROGRAMS = {
    "reg.exe": 'exec python3 reg.py "$@"',
    "condor_config_val": "cat config",
    "condor_version": "echo '$CondorVersion: 25.14.1 synthetic $'",
}


class Machine:
    def __init__(self, folder, *, real_node=False):
        self.folder, self.real_node = Path(folder), real_node
        self.account = pwd.getpwnam("nobody") if os.geteuid() == 0 and not real_node else None

    def build(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        for script in (*Path(__file__).parent.glob("*.ps1"), Path(__file__).with_name("reg.py")):
            shutil.copy(script, self.folder)
        for name, text in (_WINDOWS_PROGRAMS | ({} if self.real_node else _SYNTHETIC_PROGRAMS)).items():
            self.put(f"bin/{name}", f'#!/bin/sh\ncd "$STANDIN"\n{text}\n').chmod(0o755)
        self.reset()
        if self.real_node:
            shutil.copytree(Path(__file__).parent / "node", self.folder, dirs_exist_ok=True)
            self.folder.chmod(0o755)
            for name in ("real_node", "down", r"C:\Condor\condor_config.local"):
                self.put(name, "")
            self.make_folder(r"C:\Condor\tokens.d")
            for name in ("registered", "loaded", r"C:\Users"):
                self.make_folder(name).chmod(0o1777)

    def reset(self):
        for name in ("C", "rules", "tasks", "hooks"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for name in ("overrides.ps1", "stopped", "msiexec.log"):
            (self.folder / name).unlink(missing_ok=True)
        drive = (
            "Users/Default",
            "Users/Public",
            "ProgramData",
            "Condor/execute",
            "Condor/log",
            "Condor/spool",
        )
        for name in ("rules", "tasks", "hooks", "home", *(f"C/{name}" for name in drive)):
            self.make_folder(name)
        for name, text in {"config": _CONFIG, "journal": "", "booted": "1700000000", "installed": ""}.items():
            self.put(name, text)
        self.put("machine.json", json.dumps(FRESH))

    def path(self, name):
        """Where a path on C:, or one relative to the state, really is."""
        return self.folder / str(name).replace("C:\\", "C/").replace("\\", "/")

    def make_folder(self, name):
        path = self.path(name)
        path.mkdir(parents=True, exist_ok=True)
        for part in (path, *path.parents):
            if part.is_relative_to(self.folder):
                self._give(part)
        return path

    def put(self, name, content):
        path = self.path(name)
        draft = self.make_folder(path.parent) / f".{path.name}.draft"
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        self._give(draft)
        return draft.replace(path)

    @property
    def state(self):
        return json.loads(self.path("machine.json").read_text(encoding="utf-8-sig"))

    def change(self, **changes):
        self.put("machine.json", json.dumps(self.state | changes))

    @property
    def journal(self):
        return self.path("journal").read_text().splitlines()

    def admits(self, program):
        """Whether the firewall lets it accept connections. HTCondor's own rules leave out the shared port."""
        rules = (json.loads(path.read_text()) for path in self.path("rules").iterdir())
        ours = [rule.get("Program") for rule in rules if (rule["Action"], rule["Direction"]) == _INBOUND]
        return program in (r"C:\Condor\bin\condor_master.exe", r"C:\Condor\bin\condor_startd.exe", *ours)

    def plant_profile(self, account, *, rid=1001, folder=None, kinds=WHOLE, deleted=False):
        """Leave the given traces of a profile. `backup_key` is a kind too. Returns the account's SID."""
        sid, path, state = f"{LOCAL}-{rid}", rf"C:\Users\{folder or account}", self.state
        if not deleted:
            state["accounts"][sid] = account
        if "folder" in kinds:
            self.put(rf"{path}\NTUSER.DAT", "synthetic")
        if "hive" in kinds:
            state["hives"].append(sid)
            state["hive_files"][sid] = rf"{path}\NTUSER.DAT"
        for kind, table, key in (
            ("profile_key", "profile_keys", sid),
            ("backup_key", "profile_keys", f"{sid}.bak"),
            ("profile", "profiles", sid),
        ):
            if kind in kinds:
                state[table][key] = path
        self.change(**state)
        return sid

    def _give(self, path):
        if self.account:
            os.lchown(path, self.account.pw_uid, self.account.pw_gid)
