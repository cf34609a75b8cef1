import os
import signal
import threading

import pytest

from chaos.engine.forking import Died, forked

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def test_the_work_is_done_elsewhere_and_hears_of_an_interrupt():
    stop, heard = threading.Event(), []

    def work(tell):
        tell(os.getpid())
        return stop.wait(60)

    def hear(news):
        heard.append(news)
        stop.set()

    assert forked(work, hear, stop, threading.Lock()) is True
    assert len(heard) == 1 and heard != [os.getpid()]


def test_its_death_is_no_result():
    with pytest.raises(Died):
        forked(lambda tell: signal.raise_signal(signal.SIGKILL), print, threading.Event(), threading.Lock())
