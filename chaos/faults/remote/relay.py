"""Holds each packet to the peers back, with a TUN device, since many kernels have no netem.

    relay.py DEVICE SECONDS PEER...

It ends when its folder is removed. The device and its routes go with it.
"""

import collections
import contextlib
import fcntl
import json
import os
import select
import socket
import struct
import subprocess
import sys
import time
from typing import Deque, Dict, List, Tuple

FOLDER = os.path.dirname(os.path.abspath(__file__))
TUNSETIFF, IFF_TUN, IFF_NO_PI, SO_BINDTODEVICE = 0x400454CA, 0x1, 0x1000, 25
LOOK_SECONDS = 0.5


def ip(*words: str) -> bytes:
    return subprocess.check_output(["ip", *words])


def divert(device: str, peers: List[str]) -> Tuple[int, Dict[bytes, socket.socket]]:
    """Returns the device that their packets now go to, and for each peer a socket that bypasses it."""
    tunnel = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH", device.encode(), IFF_TUN | IFF_NO_PI))
    exits = {}
    for peer in peers:
        # Not `route get`, which would name the device of another delay.
        routes = json.loads(ip("-json", "route", "show", "match", peer, "proto", "kernel").decode())
        real, own = routes[0]["dev"], routes[0]["prefsrc"]
        link = json.loads(ip("-json", "link", "show", real).decode())[0]
        ip("link", "set", device, "up", "mtu", str(link["mtu"]), "txqueuelen", "10000")
        ip("route", "prepend", peer, "dev", device, "src", own)
        way = exits[socket.inet_aton(peer)] = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_RAW)
        way.setsockopt(socket.SOL_SOCKET, SO_BINDTODEVICE, real.encode())
    return tunnel, exits


def relay(tunnel: int, exits: Dict[bytes, socket.socket], seconds: float) -> None:
    held: Deque[Tuple[float, bytes]] = collections.deque()
    report = os.open(os.path.join(FOLDER, "report"), os.O_CREAT | os.O_WRONLY, 0o644)

    def send(packet: bytes) -> None:
        with contextlib.suppress(OSError):  # a firewall of another fault's has dropped it
            exits[packet[16:20]].sendto(packet, (socket.inet_ntoa(packet[16:20]), 0))

    sent = 0
    while os.path.isdir(FOLDER):
        wait = min(LOOK_SECONDS, held[0][0] - time.monotonic()) if held else LOOK_SECONDS
        if select.select([tunnel], [], [], max(0.0, wait))[0]:
            packet = os.read(tunnel, 65535)
            if packet[0] >> 4 == 4 and packet[16:20] in exits:
                held.append((time.monotonic() + seconds, packet))
        while held and held[0][0] <= time.monotonic():
            send(held.popleft()[1])
            sent += 1
            os.pwrite(report, str(sent).encode(), 0)
    for _, packet in held:
        send(packet)


def main() -> None:
    tunnel, exits = divert(sys.argv[1], sys.argv[3:])
    if os.fork() == 0:
        for number in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), number)
        relay(tunnel, exits, float(sys.argv[2]))


if __name__ == "__main__":
    main()
