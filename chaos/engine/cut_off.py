"""A submission that an armed fault may cut off. Its jobs are then all in the queue or none of them is."""

import contextlib
import posixpath
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future

from chaos.engine.observer import Observer
from chaos.engine.recorder import Recorder
from chaos.engine.submitting import Clusters, Submitted
from chaos.model.errors import PoolError
from chaos.model.snapshot import job_id
from chaos.pool.live import Pool

_MOST_TRIES = 4
_MADE_FOR_A_DAG = (".condor.sub", ".lib.out", ".lib.err", ".dagman.log")
"""condor_submit_dag refuses a DAG that has one of these."""


class ExposedSubmission:
    """As a user would, looks for the jobs once the schedd is back, and submits again if it has none."""

    def __init__(
        self, pool: Pool, recorder: Recorder, observer: Observer, attend: Callable[[], None]
    ) -> None:
        self._pool, self._recorder, self._observer, self._attend = pool, recorder, observer, attend

    def submit(self, send: Callable[[Clusters], Submitted], folder: str) -> Submitted:
        """`send` is given the clusters that are in the queue already, if there are any."""
        began, tries = self._pool.clock.now(), 0
        while True:
            try:
                return self._attended(lambda: send(()))
            except PoolError as error:
                self._attend()
                faults, tries = self._recorder.record.faults, tries + 1
                hit = any(fault.start and (fault.end or began) >= began for fault in faults)
                if not hit or tries == _MOST_TRIES:
                    raise
                self._recorder.note("submit", f"a fault cut the submission off: {error}")
            if clusters := self._taken(folder):
                self._recorder.note("submit", "the schedd had taken it all the same")
                return send(clusters)
            self._recorder.note("submit", "the schedd has none of its jobs, so it is submitted again")
            self._tidy(folder)

    def _attended(self, call: Callable[[], Submitted]) -> Submitted:
        """A schedd that has stopped at its point answers only once the fault has been seen to."""
        outcome: Future[Submitted] = Future()

        def work() -> None:
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        (thread := threading.Thread(target=work, daemon=True)).start()
        while not outcome.done():
            thread.join(0.1)
            self._observer.check_time()
            self._attend()
        return outcome.result()

    def _taken(self, folder: str) -> Clusters:
        """A cluster counts with all the jobs that it was to have, so that a part of one fails the checks."""
        clock, access_point = self._pool.clock, self._pool.access_point
        deadline = clock.now() + self._pool.timers.patience
        while True:
            self._attend()
            if any(fault.start and not fault.end for fault in self._recorder.record.faults):
                deadline = max(deadline, clock.now() + self._pool.timers.matchmaking)
            try:
                # A job moves from the queue to the history, so in this order none is missed.
                ads = {job_id(ad): ad for ad in (*access_point.queue(), *access_point.history())}
                break
            except PoolError:
                if clock.now() > deadline:
                    raise
            self._observer.await_news()
        own = [ad for ad in ads.values() if f"{ad.get('Iwd')}/".startswith(f"{folder}/")]
        jobs = Counter(ad["ClusterId"] for ad in own if "DAGManJobId" not in ad)
        wanted = {ad["ClusterId"]: ad.get("TotalSubmitProcs", 0) for ad in own}
        return tuple((cluster, max(count, wanted[cluster])) for cluster, count in sorted(jobs.items()))

    def _tidy(self, folder: str) -> None:
        """A log that holds events stays, since it would show that the schedd had taken the jobs."""
        host = self._pool.access_point.host
        with contextlib.suppress(PoolError):  # the folder was never made
            for file in host.list_files(folder):
                if file.name.endswith(_MADE_FOR_A_DAG) and (not file.size or file.name.endswith(".sub")):
                    host.perform(host.remove(posixpath.join(folder, file.name)))
