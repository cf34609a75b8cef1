"""python -m standin FOLDER --pwsh PATH: serves until its input ends or, with --daemon, until SIGTERM.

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

from .machine import Machine
from .shell import Shell
from .ssh_endpoint import SshEndpoint
from .winrm_endpoint import WinRmEndpoint

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--pwsh", required=True)
parser.add_argument("--listen", default="127.0.0.1")
parser.add_argument("--winrm-port", type=int, default=0)
parser.add_argument("--ssh-port", type=int, default=0)
parser.add_argument("--certificate", help="a PEM file with a certificate and its key, for WinRM over HTTPS")
parser.add_argument("--run-as", default="nobody", help="PowerShell's account, if this is started as root")
parser.add_argument("--real-node", action="store_true", help="show this container's processes and HTCondor")
parser.add_argument("--daemon", action="store_true")
options = parser.parse_args()
if options.real_node and not any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))):
    parser.error("--real-node lets the scripts kill any process, so it is only for a container")

password = os.environ.pop("STANDIN_PASSWORD")
machine = Machine(options.folder.resolve(), options.run_as)
machine.build(real_node=options.real_node)
shell = Shell(machine, options.pwsh)
winrm = WinRmEndpoint((options.listen, options.winrm_port), shell, password, options.certificate)
ssh = SshEndpoint((options.listen, options.ssh_port), shell, password)
for work in (winrm.serve_forever, ssh.serve_forever, shell.run_scheduled_tasks):
    threading.Thread(target=work, daemon=True).start()
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
ports = {"winrm": winrm.server_address[1], "ssh": ssh.server_address[1]}
print(json.dumps({**ports, "host_key": f"{ssh.key.get_name()} {ssh.key.get_base64()}"}), flush=True)
try:
    signal.pause() if options.daemon else sys.stdin.read()
finally:
    shell.close()
