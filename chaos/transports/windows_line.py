"""Makes a command line that means the same to cmd.exe and PowerShell: either may be the login shell."""

import base64
import re
import subprocess
from collections.abc import Sequence

from chaos.model.errors import PoolError, Unsupported

LONGEST = 8191
_PLAIN = re.compile(r"-[A-Za-z]+|[A-Za-z0-9_/\\][A-Za-z0-9_./\\:=+-]*")
_LAUNCHER = """$ErrorActionPreference='Stop'
$s=New-Object Diagnostics.ProcessStartInfo
$s.FileName,$s.Arguments='{program}','{arguments}'|ForEach-Object {{
[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($_))}}
$s.UseShellExecute=$false
$p=[Diagnostics.Process]::Start($s)
$p.WaitForExit()
exit $p.ExitCode"""


def powershell(script: str, *options: str) -> list[str]:
    encoded = base64.b64encode(script.encode("utf-16-le")).decode()
    return ["powershell.exe", "-NoProfile", "-NonInteractive", *options, "-EncodedCommand", encoded]


def arguments_of(argv: Sequence[str]) -> str:
    """All but the program, quoted as a Windows program splits them."""
    if argv[0].lower().rstrip(". ").endswith((".bat", ".cmd")):
        raise Unsupported(f"{argv[0]}: cmd.exe would interpret a batch file's arguments. Name a program.")
    return subprocess.list2cmdline(argv[1:])


def command_line(node: str, argv: Sequence[str], user: str | None) -> str:
    """No quoting is safe in both shells, so anything but plain words travels in base64 to a launcher."""
    if user is not None:
        raise Unsupported(f"{node}: Windows has no sudo. To act as {user}, log in as {user}.")
    if not all(_PLAIN.fullmatch(word) for word in argv):
        program, arguments = (base64.b64encode(t.encode()).decode() for t in (argv[0], arguments_of(argv)))
        argv = powershell(_LAUNCHER.format(program=program, arguments=arguments), "-InputFormat", "None")
    line = " ".join(argv)
    if len(line) > LONGEST:
        raise PoolError(f"{node}: the command is longer than the {LONGEST} characters that Windows allows.")
    return line
