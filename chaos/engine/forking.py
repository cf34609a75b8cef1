"""Does one piece of work in a process of its own, since the threads of one Python share a single core."""

import contextlib
import gc
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, TypeVar

from chaos.model.errors import ChaosError

T = TypeVar("T")
Tell = Callable[[Any], None]
_parents_ends: set["Connection[Any, Any]"] = set()


class Died(ChaosError):
    pass


def _serve(work: Callable[[Tell], object], pipe: "Connection[Any, Any]", stop: threading.Event) -> NoReturn:
    sending = threading.Lock()

    def send(last: bool, news: object) -> None:
        with sending:
            pipe.send((last, news))

    def obey() -> None:
        with contextlib.suppress(EOFError, OSError):
            while pipe.recv():
                stop.set()
        os._exit(1)  # a harness dies as one, so that `heal` knows its pools for abandoned

    try:
        gc.freeze()  # or else a collection would copy every page that it shares with its parent
        for end in _parents_ends:
            end.close()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)  # the parent passes it on
        threading.Thread(target=obey, daemon=True).start()
        send(True, work(lambda news: send(False, news)))
    finally:
        os._exit(0)


def forked(work: Callable[[Tell], T], hear: Tell, stop: threading.Event, calm: threading.Lock) -> T:
    """What `work` tells goes to `hear`. That and its result are pickled, and `work` itself needn't be.

    Other threads hold `calm` for all that they do, so that the child inherits nothing half done.
    """
    with calm:
        ours, theirs = Pipe()
        _parents_ends.add(ours)
        if (pid := os.fork()) == 0:
            _serve(work, theirs, stop)
        theirs.close()
    told = False
    try:
        while True:
            if stop.is_set() and not told:
                told = True
                with contextlib.suppress(OSError):  # it has ended, and its result is on the way
                    ours.send(True)
            if ours.poll(0.5):
                with calm:
                    try:
                        last, news = ours.recv()
                    except (EOFError, OSError):
                        raise Died("the process that conducted it died") from None
                    if last:
                        result: T = news
                        return result
                    hear(news)
    finally:
        with calm:
            _parents_ends.discard(ours)
            ours.close()
        os.waitpid(pid, 0)
