"""The guest's root file system and its hypervisor. Both are Docker images, built once."""

from chaos.providers.docker import build
from chaos.providers.docker.spec import DockerSpec

_GUEST = [
    *("linux-image-cloud-amd64", "systemd-sysv", "udev", "dbus", "libpam-systemd"),
    *("openssh-server", "sudo", "qemu-guest-agent"),
]
_HYPERVISOR = [
    *("qemu-system-x86", "qemu-utils", "e2fsprogs"),
    *("libvirt-daemon", "libvirt-daemon-driver-qemu", "libvirt-daemon-log", "libvirt-clients"),
]


def guest() -> str:
    return build.ensure_image(DockerSpec(packages=_GUEST), print)


def hypervisor() -> str:
    return build.ensure_image(DockerSpec(packages=_HYPERVISOR), print)
