"""python -m standin FOLDER --pwsh PATH: serves until its input ends.

The password is taken from $STANDIN_PASSWORD. Once it listens, it prints its ports and host key as JSON.
It needs pyspnego and paramiko, and nothing of the harness.
"""

import argparse
import json
import os
import signal
import sys
import threading
from pathlib import Path

from .container import ContainerShell
from .machine import Machine
from .shell import Shell
from .ssh_endpoint import SshEndpoint
from .winrm_endpoint import WinRmEndpoint

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--pwsh", required=True)
parser.add_argument("--certificate", help="a PEM file with a certificate and its key, for WinRM over HTTPS")
parser.add_argument("--container", help="run PowerShell in this container, which has FOLDER at /standin")
options = parser.parse_args()

password = os.environ.pop("STANDIN_PASSWORD")
machine = Machine(options.folder.resolve(), real_node=bool(options.container))
machine.build()
shell = ContainerShell(machine, options.container) if options.container else Shell(machine, options.pwsh)
winrm = WinRmEndpoint(("127.0.0.1", 0), shell, password, options.certificate)
ssh = SshEndpoint(("127.0.0.1", 0), shell, password)
for work in (winrm.serve_forever, ssh.serve_forever, shell.run_scheduled_tasks):
    threading.Thread(target=work, daemon=True).start()
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
ports = {"winrm": winrm.server_address[1], "ssh": ssh.server_address[1]}
print(json.dumps({**ports, "host_key": f"{ssh.key.get_name()} {ssh.key.get_base64()}"}), flush=True)
try:
    sys.stdin.read()
finally:
    shell.close()
