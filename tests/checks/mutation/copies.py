"""A copy of a passing case's evidence, with the means to damage it and to cover the tracks."""

import json
import re
import time
from functools import cached_property

from chaos.checks.account import Account
from chaos.model.evidence import Evidence

_EVENT = re.compile(r"(?ms)^\d{3} \(.*?^\.\.\.\n")


class NotHere(Exception):
    """This case has nothing that such damage could be done to."""


class Copy:
    def __init__(self, folder):
        self.folder = folder
        self.account = Account.of(Evidence.load(folder))
        self.jobs = [job for job in self.account.jobs if not job.under_the_schedd]
        self.case, self.history = self._load("case.json"), self._load("job_history.json")
        self.before, self.after = self._load("snapshots/before.json"), self._load("snapshots/after.json")
        self.job = self.jobs[-1]
        """The job that is damaged, unless the damage needs a certain one."""
        self.run = self.job.runs[-1]
        self.node = min(self.run.nodes)
        self.log = self.job.life.file
        self.submission = self.case["submissions"][0]

    def _load(self, name):
        return json.loads((self.folder / name).read_text())

    def saved(self):
        """The recorded sizes are made to fit, so that only the account can notice."""
        paths = {name: self.folder / name for name in self.case["files"]}
        self.case["files"] = {name: path.stat().st_size for name, path in paths.items() if path.is_file()}
        parts = {
            "case": self.case,
            "job_history": self.history,
            "snapshots/before": self.before,
            "snapshots/after": self.after,
        }
        for name, data in parts.items():
            path = self.folder / f"{name}.json"
            path.unlink() if data is None else path.write_text(json.dumps(data))
        return Evidence.load(self.folder)

    @staticmethod
    def need(value):
        if not value:
            raise NotHere
        return value

    @property
    def dag(self):
        return self.need(self.submission["dag"])

    @property
    def fault(self):
        return self.need(self.case["faults"])[0]

    @cached_property
    def victim(self):
        return self.need([job for job in self.jobs if job.losses])[0]

    @property
    def ad(self):
        return next(ad for ad in self.history if (ad["ClusterId"], ad["ProcId"]) == self.job.id[:2])

    @property
    def record(self):
        own = self.need([one for one in self.case["attempts"] if one["job"] == self.job.name])
        return max(own, key=lambda one: one["alive"])

    @property
    def output(self):
        return self.folder / self.submission["folder"] / f"{self.record['task']}.out"

    def edit(self, name, change):
        path = self.folder / name
        before = path.read_text()
        path.write_text(self.need((after := change(before)) != before) and after)

    def events(self, change, log=None):
        """`change` gets and returns the list of events."""
        self.edit(log or self.log, lambda text: "".join(change(_EVENT.findall(text))))

    def head(self, code, job=None):
        cluster, proc, _ = (job or self.job).id
        return f"{code:03} ({cluster:03}.{proc:03}."

    def drop(self, *codes, job=None, log=None):
        heads = tuple(self.head(code, job) for code in codes)
        self.events(lambda events: [one for one in events if not one.startswith(heads)], log)

    def event(self, code, text, at, job=None):
        return (
            f"{self.head(code, job)}000) {time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(at))} {text}\n...\n"
        )

    def execute(self, at, job=None):
        place = f"on host: <127.0.0.1:1>\n\tSlotName: slot1@{self.node}.chaos.test"
        parallel = (job or self.job).life.parallel
        return self.event(
            14 if parallel else 1, f"{'Node 0' if parallel else 'Job'} executing {place}", at, job
        )

    def before_end(self, *added, job=None):
        """Puts events just before the job's last ones."""

        def insert(events):
            ends = (self.head(5, job), self.head(15, job))
            start = max(n for n, one in enumerate(events) if one.startswith(self.head(1, job)))
            at = next(n for n, one in enumerate(events) if n > start and one.startswith(ends))
            return [*events[:at], *added, *events[at:]]

        self.events(insert, (job or self.job).life.file)

    def lose_a_run(self, *endings, job=None):
        """The job's last run ends with these events, as (code, text), and it starts again."""
        end = (job or self.job).runs[-1].end
        self.before_end(
            *(self.event(code, text, end, job) for code, text in endings), self.execute(end, job), job=job
        )

    def rewrite_end(self, text):
        ends = (self.head(5), self.head(15))
        normal = "(1) Normal termination (return value 0)"
        self.events(
            lambda events: [one.replace(normal, text) if one.startswith(ends) else one for one in events]
        )

    def daemon_logs(self, name):
        node = {"Sched": "ap", "Shadow": "ap", "Collector": "cm", "Negotiator": "cm"}.get(name, self.node)
        return self.need(sorted((self.folder / "nodes" / node / "log").glob(f"{name}Log*")))

    def say(self, node, log, *messages, at=None):
        stamp = time.strftime("%m/%d/%y %H:%M:%S", time.gmtime(at or self.case["ended"] + 500))
        with (self.folder / "nodes" / node / "log" / log).open("a") as file:
            file.writelines(f"{stamp} {message}\n" for message in messages)

    def state(self, node=None):
        return self.after["nodes"][node or self.node]

    def process(self, name, node=None):
        return next(one for one in self.state(node)["processes"] if one["name"] == name)

    def add_process(self, name, user="root", node=None, **more):
        process = {"pid": 9999, "ppid": 1, "started": "late", "user": user, "name": name}
        self.state(node)["processes"].append(process | more)

    @property
    def slot(self):
        return self.after["slots"][-1]

    @property
    def untouched(self):
        """An execute node that no fault hit."""
        return min({"ep1", "ep2"} - {fault["node"] for fault in self.case["faults"]})
