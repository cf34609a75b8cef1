"""The scripts are tested in PowerShell 7 but must run in 5.1, so nothing newer may creep in."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import chaos
from chaos.model.text import decode
from tests.hosts.windows.standin.client import powershell
from tests.needs import sample

PACKAGE = Path(chaos.__file__).parent
SCRIPTS = sorted(PACKAGE.rglob("*.ps1"))
NEWER = [
    "$a ? 1 : 2",
    "$a ?? 1",
    "$a ??= 1",
    "${a}?.b",
    "${a}?[0]",
    "a && b",
    "a || b",
    "a &",
    "a\n| b",
    '"$($a ?? 1)"',
    '"`e[0m"',
    '"`u{41}"',
    "1u",
    "0b1",
    "$IsWindows",
    "function f { clean { } }",
    "if (",
]
# Add a method only after seeing that .NET Framework 4.6 has the overload used.
METHODS = """
Add AddSeconds Close Combine ConnectAsync ContainsKey Crash Create CreateDirectory Delete Dispose Exists
Flush FromBase64String GetBaseException GetBytes GetCurrentProcess GetDirectoryName GetFileSystemEntries
GetFileSystemInfos GetString GetSubKeyNames GetValue GetValueNames
GetUnresolvedProviderPathFromPSPath Holders Identity Kill
Matches Min Move NewGuid Open OpenRead PadRight Parse Read ReadAllText ReadBytes ReadLine ReadToEndAsync
Replace Resume SetLength Split Start StartNew StartsWith Substring Suspend ToBase64String
ToLowerInvariant ToString
ToUniversalTime ToUnixTimeMilliseconds TransformBlock TransformFinalBlock Trim TrimEnd Wait WaitForExit
Write WriteAllBytes WriteAllText WriteLine
"""
COMMANDS = {
    name: set(parameters)
    for name, *parameters in map(
        str.split, Path(__file__).with_name("commands.txt").read_text().splitlines()[1:]
    )
}


def run_powershell(*arguments):
    environment = {**os.environ, "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    command = [powershell(), "-NoProfile", *arguments]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def survey(paths):
    return json.loads(run_powershell("-File", Path(__file__).with_name("survey.ps1"), *paths))


@pytest.fixture(scope="module")
def surveys():
    return survey(SCRIPTS)


def test_no_script_has_newer_syntax_or_methods(surveys):
    assert len(surveys) > 30
    assert {path: found["newer"] for path, found in surveys.items() if found["newer"]} == {}
    assert {method for found in surveys.values() for method in found["methods"]} - set(
        METHODS.split()
    ) == set()


def test_scripts_are_ascii_since_5_1_reads_them_in_the_local_code_page():
    assert [path.name for path in SCRIPTS if not path.read_bytes().isascii()] == []


def test_newer_syntax_is_noticed(tmp_path):
    paths = {tmp_path / f"{number}.ps1": text for number, text in enumerate(NEWER)}
    for path, text in paths.items():
        path.write_text(text)
    assert [paths[Path(path)] for path, found in survey(paths).items() if not found["newer"]] == []


def test_the_native_calls_compile_as_c_sharp_5(tmp_path):
    script = tmp_path / "compile.ps1"
    script.write_text("(Add-Type -Path $args[0] -CompilerOptions '-langversion:5' -PassThru).Name")
    assert "ChaosNative" in run_powershell("-File", script, PACKAGE / "hosts/powershell/library/native.cs")


def own_functions(surveys):
    return {"icacls.exe", *(name for found in surveys.values() for name in found["functions"])}


def unknown(used, known):
    return [(name, given) for name, given in used if name not in known or not known[name].issuperset(given)]


def test_the_scripts_keep_to_the_listed_commands_and_parameters(surveys):
    used = [(one["name"], one["parameters"]) for found in surveys.values() for one in found["commands"]]
    assert len(used) > 100
    assert unknown([one for one in used if one[0] not in own_functions(surveys)], COMMANDS) == []


def test_every_listed_command_and_parameter_is_in_the_5_1_catalogue(surveys):
    modules = json.loads(decode(sample("powershell-5.1-commands.json").read_bytes()))["Modules"]
    known = {}
    for module in modules:
        exported = module["ExportedCommands"] or []
        for command in exported if isinstance(exported, list) else [exported]:
            parameters = re.findall(r"-(\w+)", str(command["ParameterSets"]))
            known.setdefault(command["Name"], {"ErrorAction", "WarningAction"}).update(parameters)
    assert not own_functions(surveys) & known.keys()
    assert unknown(COMMANDS.items(), known) == []
