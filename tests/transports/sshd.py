"""A real OpenSSH server on loopback, with its own keys, configuration and accounts.

The accounts exist only in a mount namespace of the server's, so the machine's own files are never changed.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tenacity import Retrying, stop_after_delay, wait_fixed

from chaos.transports.ssh import SshSettings
from tests.needs import require

ACCOUNTS = {"chaos-free": 61001, "chaos-asked": 61002, "chaos-plain": 61003}
_SUDOERS = """Defaults timestamp_timeout=0, !fqdn
chaos-free ALL=(ALL) NOPASSWD: ALL
chaos-asked ALL=(ALL) ALL
"""
_CONFIG = """ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/key.pub
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication yes
KbdInteractiveAuthentication no
PermitOpen 127.0.0.1:{port}
MaxSessions 4
LogLevel VERBOSE
"""
_ENTER = """set -e
for name in passwd shadow sudoers; do mount --bind "$1/$name" "/etc/$name"; done
mount -t tmpfs -o mode=755 none /run
mkdir /run/sshd
exec "$2" -D -f "$1/sshd_config" -E "$1/log"
"""


def make_key(path, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


class Sshd:
    def __init__(self, folder):
        self.folder = folder
        self.password = secrets.token_hex(12)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.process = None
        self.host_key = make_key(folder / "host")
        keys = make_key(folder / "key") + make_key(folder / "locked", "open sesame")
        hashed = subprocess.check_output(
            ["openssl", "passwd", "-6", "-stdin"], input=self.password, text=True
        )
        homes = (f"{name}:x:{uid}:65534::{folder}:/bin/bash\n" for name, uid in ACCOUNTS.items())
        for name, text in {
            "key.pub": keys,
            "known_hosts": f"[127.0.0.1]:{self.port} {self.host_key}",
            "sshd_config": _CONFIG.format(folder=folder, port=self.port),
            "passwd": Path("/etc/passwd").read_text() + "".join(homes),
            "shadow": "root:*:1::::::\n" + "".join(f"{name}:{hashed.strip()}:1::::::\n" for name in ACCOUNTS),
            "sudoers": _SUDOERS,
            ".bashrc": "echo Welcome\n",
        }.items():
            (folder / name).write_text(text)
        (folder / "sudoers").chmod(0o440)

    def settings(self, **changes):
        usual = {
            "host": "127.0.0.1",
            "port": self.port,
            "user": "chaos-free",
            "key_file": self.folder / "key",
            "agent": False,
            "known_hosts": self.folder / "known_hosts",
            "config_file": Path(os.devnull),
        }
        return SshSettings(**usual | changes)

    def signal_connections(self, number):
        """Signal the processes that serve connections, and leave the listener alone."""
        pending = [self.process.pid]
        while pending:
            with suppress(FileNotFoundError, ProcessLookupError):
                pid = pending.pop()
                pending += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
                if pid != self.process.pid:
                    os.kill(pid, number)


@contextmanager
def running_sshd():
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    there = program and all(map(shutil.which, ("sudo", "ssh-keygen", "ssh-agent", "openssl")))
    require(there, "needs OpenSSH, sudo and openssl (Debian: openssh-server openssh-client sudo openssl)")
    unshared = subprocess.run(["unshare", "--mount", "true"], check=False, capture_output=True)
    require(unshared.returncode == 0, "needs root and a mount namespace, to give sshd accounts of its own")
    with tempfile.TemporaryDirectory(prefix="sshd-") as name:
        os.chmod(name, 0o755)
        sshd = Sshd(Path(name))
        with subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", _ENTER, "sh", name, program]
        ) as sshd.process:
            try:
                listening = Retrying(stop=stop_after_delay(30), wait=wait_fixed(0.05), reraise=True)
                listening(socket.create_connection, ("127.0.0.1", sshd.port)).close()
                yield sshd
            finally:
                sshd.signal_connections(signal.SIGKILL)
                sshd.process.terminate()
