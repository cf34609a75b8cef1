"""Stand-ins for HTCondor's apt repository and images: the same layout, with Debian's own build inside."""

import contextlib
import functools
import http.server
import secrets
import shutil
import subprocess
import threading

from chaos.providers.docker import build
from chaos.providers.docker.archive import get_file, put_files
from chaos.providers.docker.image import idle_container
from chaos.providers.docker.spec import DOWNLOAD_URL, DockerSpec
from chaos.transports.docker import DockerTransport, engine
from tests.needs import require

# The newest is a decoy that can't be installed, so that an exact release has to be looked for.
_REPACK = r"""set -e
mkdir -p /tmp/real/DEBIAN /tmp/decoy/DEBIAN
dpkg -L condor | tar -c --no-recursion --ignore-failed-read -T - 2>/dev/null | tar -x -C /tmp/real
for name in conffiles postinst; do cp /var/lib/dpkg/info/condor.$name /tmp/real/DEBIAN/$name; done
fields='Package: condor\nVersion: %s\nArchitecture: %s\nMaintainer: nobody\nDescription: copy\nDepends: %s\n'
architecture=$(dpkg --print-architecture)
printf "$fields" "$1-1" $architecture "$(dpkg-query -W -f '${Depends}' condor)" >/tmp/real/DEBIAN/control
printf "$fields" "${1}0-1" $architecture no-such-package >/tmp/decoy/DEBIAN/control
dpkg-deb -Znone --build /tmp/real /tmp/real.deb
dpkg-deb -Znone --build /tmp/decoy /tmp/decoy.deb
"""
_PUBLISH = r"""set -e
export GNUPGHOME=$(mktemp -d)
trap 'gpgconf --kill all; rm -r "$GNUPGHOME"' EXIT
gpg --quiet --batch --passphrase '' --quick-generate-key mirror@chaos.test ed25519 sign never
gpg --armor --export >../../keys/HTCondor-$1-Key
architecture=$(dpkg --print-architecture)
index=main/binary-$architecture/Packages
mkdir -p dists/trixie/${index%/*}
dpkg-scanpackages --multiversion pool >dists/trixie/$index
cd dists/trixie
gpg --clearsign >InRelease <<END
Codename: trixie
Date: $(date -Ru -d yesterday)
Architectures: $architecture
Components: main
SHA256:
 $(sha256sum <$index | cut -d' ' -f1) $(wc -c <$index) $index
END
"""
# As in HTCondor's own images, there is no nft and no tc. This dnf can bring them back.
_LIKE_ALMA = r"""set -e
mkdir /opt/packages
mv /usr/sbin/nft /usr/sbin/tc /opt/packages
for n in 1 2 3 4; do useradd slot1_$n; done
chmod +x /usr/bin/dnf
"""
_DNF = """#!/bin/sh
[ "$1" = install ] || exit 0
[ ! -e /etc/offline ] || { echo 'Error: no repository answers'; exit 1; }
for word; do
    case $word in
    nftables) mv /opt/packages/nft /usr/sbin ;;
    iproute-tc) mv /opt/packages/tc /usr/sbin ;;
    esac
done
"""
_CONFIG = {
    "00-minicondor": "UPDATE_INTERVAL = 7\nNEGOTIATOR_CYCLE_DELAY = 3\nSHADOW_QUEUE_UPDATE_INTERVAL = 9\n",
    "01-security.conf": "use SECURITY : Host_Based\nALLOW_ADVERTISE_STARTD = \\\n $(ALLOW_WRITE_COLLECTOR)\n",
    "01-ccb.conf": "CCB_ADDRESS = $(COLLECTOR_HOST)\nPRIVATE_NETWORK_NAME = inside\n",
    "01-slotusers.conf": "".join(f"SLOT1_{n}_USER = slot1_{n}\n" for n in range(1, 5)),
    "50-site.conf": "MASTER_UPDATE_INTERVAL = 123\n",
}


@contextlib.contextmanager
def _debians_node():
    with idle_container(build.ensure_image(DockerSpec(), print)) as container:
        engine().start(container)
        yield DockerTransport("debian", container)


def _sh(shell, script, *words):
    return shell.run(["sh", "-c", script, "sh", *words], timeout=600).check(shell.name, script).text


@functools.cache
def debians_release():
    """Such as `23.9.6`, and its series."""
    with _debians_node() as shell:
        release = _sh(shell, "dpkg-query -W -f '${Version}' condor | grep -o '^[0-9.]*'").strip()
    return release, DockerSpec(version=release).series


@contextlib.contextmanager
def serving(folder):
    """Yields its address, and the paths that were asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def write_repository(folder):
    require(shutil.which("gpg") and shutil.which("dpkg-scanpackages"), "needs Debian's gpg and dpkg-dev")
    release, series = debians_release()
    root = folder / "repo/debian" / series
    (root / "pool").mkdir(parents=True)
    (folder / "repo/keys").mkdir()
    with _debians_node() as shell:
        _sh(shell, _REPACK, release)
        for name in ("real.deb", "decoy.deb"):
            (root / "pool" / name).write_bytes(get_file(shell.container, f"/tmp/{name}"))
    subprocess.run(["sh", "-c", _PUBLISH, "sh", series], cwd=root, check=True)
    source = f"deb [signed-by=/etc/apt/keyrings/htcondor.asc] {DOWNLOAD_URL}/repo/debian/{series} trixie main"
    (root.parent / f"htcondor-{series}-trixie.list").write_text(f"# HTCondor\n{source}\n")


@contextlib.contextmanager
def removing_images(label):
    """Those that the harness builds meanwhile, with this at the start of their tags."""

    def built():
        tags = (tag for image in engine().images() for tag in image["RepoTags"] or ())
        return {tag for tag in tags if f"htcondor-chaos:{label}" in tag}

    before = built()
    try:
        yield
    finally:
        for tag in built() - before:
            engine().remove_image(tag)


@contextlib.contextmanager
def official_image(*tags, offline=False):
    """Yields the repository. Its registry is a closed port, so nothing can be pulled from it."""
    repository = f"127.0.0.1:1/{secrets.token_hex(4)}/base"
    with _debians_node() as shell:
        files = {f"/etc/condor/config.d/{name}": text for name, text in _CONFIG.items()}
        files |= {"/usr/bin/dnf": _DNF} | ({"/etc/offline": ""} if offline else {})
        put_files(shell.container, {path: text.encode() for path, text in files.items()})
        _sh(shell, _LIKE_ALMA)
        image = engine().commit(shell.container)["Id"]
    try:
        for tag in tags:
            engine().tag(image, repository, tag)
        yield repository
    finally:
        engine().remove_image(image, force=True)
