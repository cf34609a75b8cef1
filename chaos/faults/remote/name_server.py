"""A name server on loopback that knows no name, or keeps each question waiting.

    name_server.py fail|silent

It ends when its folder is removed.
"""

import collections
import os
import select
import socket
import sys
import time
from typing import Any, Deque, Tuple

FOLDER = os.path.dirname(os.path.abspath(__file__))
SERVER_FAILURE, NO_SUCH_NAME = 2, 3
RESOLVER_TIMEOUT = 5
"""glibc counts it in real seconds. Under a faster clock, a failure that comes as late stands in for it."""
LOOK_SECONDS = 0.5
HEADER = 12


def answer(question: bytes, code: int) -> bytes:
    return question[:2] + bytes([0x80 | question[2], 0x80 | code]) + question[4:]


def serve(listener: socket.socket, silent: bool) -> None:
    seconds, code = (RESOLVER_TIMEOUT, SERVER_FAILURE) if silent else (0, NO_SUCH_NAME)
    held: Deque[Tuple[float, bytes, Any]] = collections.deque()
    report = os.open(os.path.join(FOLDER, "report"), os.O_CREAT | os.O_WRONLY, 0o644)
    asked = 0
    while os.path.isdir(FOLDER):
        wait = min(LOOK_SECONDS, held[0][0] - time.monotonic()) if held else LOOK_SECONDS
        if select.select([listener], [], [], max(0.0, wait))[0]:
            question, client = listener.recvfrom(4096)
            if len(question) > HEADER:
                held.append((time.monotonic() + seconds, answer(question, code), client))
                asked += 1
                os.pwrite(report, str(asked).encode(), 0)
        while held and held[0][0] <= time.monotonic():
            listener.sendto(*held.popleft()[1:])
    for _, reply, client in held:
        listener.sendto(reply, client)


def main() -> None:
    listener = socket.socket(type=socket.SOCK_DGRAM)
    listener.bind(("127.0.0.1", 53))
    if os.fork() == 0:
        for number in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), number)
        serve(listener, sys.argv[1] == "silent")


if __name__ == "__main__":
    main()
