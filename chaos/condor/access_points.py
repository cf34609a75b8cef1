"""Several schedds as one: a question goes to all of them, and a command to those that have its jobs."""

from collections.abc import Callable, Sequence

from chaos.condor.access_point import AccessPoint
from chaos.hosts.linux import LinuxHost
from chaos.model.errors import PoolError
from chaos.model.snapshot import Ad
from chaos.transports.base import Result


class AccessPoints(AccessPoint):
    """Files, submissions and questions to the collector go to the first. If one fails, the answer is lost."""

    def __init__(self, members: Sequence[AccessPoint]) -> None:
        self._members = tuple(members)
        self._homes: dict[int, AccessPoint] = {}
        vars(self).update(vars(members[0]))

    @property
    def members(self) -> Sequence[AccessPoint]:
        return self._members

    @property
    def host(self) -> LinuxHost:
        return self._members[0].host

    def holding(self, jobs: Sequence[str]) -> Sequence[AccessPoint]:
        homes = [self._homes.get(int(job.partition(".")[0])) for job in jobs]
        return [member for member in self._members if member in homes or None in homes]

    def _from_all(self, ask: Callable[[AccessPoint], tuple[Ad, ...]]) -> tuple[Ad, ...]:
        answers = [(member, ad) for member in self._members for ad in ask(member)]
        for member, ad in answers:
            # Event logs and starters' logs name no schedd, so the number is all that tells jobs apart.
            if (home := self._homes.setdefault(ad["ClusterId"], member)) is not member:
                raise PoolError(
                    f"{home.name} and {member.name} both have a cluster {ad['ClusterId']}, so their jobs "
                    "can't be told apart. Keep SCHEDD_CLUSTER_INITIAL_VALUE under 2000000."
                )
        return tuple(ad for _, ad in answers)

    def queue(self, constraint: str | None = None) -> tuple[Ad, ...]:
        return self._from_all(lambda member: member.queue(constraint))

    def history(self) -> tuple[Ad, ...]:
        return self._from_all(lambda member: member.history())

    def matches(self, job: str, machines: Sequence[str]) -> tuple[Ad, ...]:
        return tuple(row for member in self.holding([job]) for row in member.matches(job, machines))

    def act(self, tool: str, jobs: Sequence[str]) -> Result:
        """The tools fail where they find no job, so it is the worst result of those that have some."""
        members = self.holding(jobs)
        if members[1:]:
            members = [member for member in members if member.queue(self.among(jobs))]
        results = [member.act(tool, jobs) for member in members or self._members[:1]]
        return max(results, key=lambda result: abs(result.status))

    def release(self, jobs: Sequence[str]) -> None:
        for member in self.holding(jobs):
            member.release(jobs)

    def resume(self, jobs: Sequence[str]) -> None:
        for member in self.holding(jobs):
            member.resume(jobs)

    def fetch(self, jobs: Sequence[str]) -> None:
        for member in self.holding(jobs):
            member.fetch(jobs)

    def let_go(self, jobs: Sequence[str]) -> None:
        for member in self.holding(jobs):
            member.let_go(jobs)

    def remove_all(self, *, force: bool = False) -> None:
        for member in self._members:
            member.remove_all(force=force)
