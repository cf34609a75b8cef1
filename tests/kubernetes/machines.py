"""The image of the test cluster's machines, and a way from loopback to its registry."""

import contextlib
import select
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

from chaos.providers.docker import build, machine
from chaos.transports.docker import engine

_PACKAGES = [
    *("containerd", "runc", "containernetworking-plugins", "etcd-server", "docker-registry", "catatonit"),
    *("iptables", "nftables", "iproute2", "procps", "mount"),
]


def image():
    name = build.name_for("kubernetes", _PACKAGES, {})
    with build.one_builder(name), tempfile.TemporaryDirectory() as folder:
        if not build.exists(name):
            assert build.can_bootstrap(print), "the test cluster needs mmdebstrap and debian-archive-keyring"
            Path(folder).chmod(0o755)
            Path(folder, "apt.conf").touch(0o600)
            Path(folder, "apt.conf").write_text(machine.apt_settings())
            mirror = machine.debian_mirror()
            command = [
                *("mmdebstrap", "--quiet", "--variant=apt", "--aptopt=apt.conf"),
                f"--include={','.join(_PACKAGES)}",
                '--customize-hook=rm "$1"/etc/apt/apt.conf.d/99mmdebstrap',
                *("trixie", "root.tar", *(["-"] if mirror else [])),
            ]
            sources = f"deb {mirror} trixie main\n" if mirror else ""
            subprocess.run(command, cwd=folder, input=sources, text=True, check=True)
            engine().import_image_from_file(f"{folder}/root.tar", repository=name)
    return name


@contextlib.contextmanager
def forwarded(address, port):
    """Docker pushes without TLS only to loopback, and publishes no port of an internal network."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError), socket.create_connection((address, port)) as far:
                other = {far: self.request, self.request: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 20):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
