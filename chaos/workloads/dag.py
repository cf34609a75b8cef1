import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, ClassVar, Self

from chaos.model.errors import InputError, nearest
from chaos.scenario import values
from chaos.workloads.base import Bundle, Site
from chaos.workloads.gated import EVENT_LOG, JOB, GatedWorkload

_SHAPES = ("chain", "diamond", "fanout", "layers")
_DAG = "workload.dag"
_SCRIPTS_LOG = "scripts.txt"
# A POST script's status replaces the job's, so it has to pass that on.
_SCRIPT = f"""#!/bin/sh
if [ "$1 $2" = "STALLED" ] && mkdir stalled 2>/dev/null; then
    for second in $(seq 90); do sleep 1; done
fi
echo "$1 $2" >>{_SCRIPTS_LOG}
[ "${{3:-0}}" -eq 0 ]
"""


@dataclass(frozen=True)
class Dag(GatedWorkload):
    """A DAG of `jobs` nodes, whose `shape` is chain, diamond, fanout or layers.

    The first layer doesn't wait at the gate, so faults meet nodes in every state. With `retries`, the first
    node also fails once on purpose. With `scripts`, every node has a PRE and a POST script. With
    `stalled_script`, which is `PRE` or `POST`, that script of the first node takes 90 s the first time, and
    the node doesn't fail on purpose.
    """

    kind: ClassVar[str] = "dag"
    shape: str = "diamond"
    jobs: int = 4
    retries: int = 0
    """Above 0, the first node also fails once on purpose."""
    scripts: bool = False
    """Give every node a PRE and a POST script."""
    stalled_script: str = field(default="", kw_only=True)
    """`PRE` or `POST`. That script of the first node takes 90 s the first time, so that it can be killed."""
    own_log: bool = field(default=True, kw_only=True)
    """Without it the nodes' jobs have no `log`, and write only to DAGMan's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shape == "fan-out":
            object.__setattr__(self, "shape", "fanout")
        if self.shape not in _SHAPES:
            raise InputError(f"there is no shape {self.shape!r}. {nearest(str(self.shape), _SHAPES)}")
        if self.stalled_script:
            values.one_of("stalled_script", self.stalled_script, ("PRE", "POST"))
            object.__setattr__(self, "scripts", True)

    @classmethod
    def chain(cls, jobs: int = 3, **options: Any) -> Self:
        return cls("chain", jobs, **options)

    @classmethod
    def diamond(cls, jobs: int = 4, **options: Any) -> Self:
        return cls("diamond", jobs, **options)

    @classmethod
    def fanout(cls, jobs: int = 5, **options: Any) -> Self:
        return cls("fanout", jobs, **options)

    @classmethod
    def layers(cls, jobs: int = 9, **options: Any) -> Self:
        return cls("layers", jobs, **options)

    def _layers(self) -> list[list[str]]:
        names = [f"node{number}" for number in range(self.jobs)]
        step = math.isqrt(self.jobs) if self.shape == "layers" else 1
        cuts = {"diamond": [0, 1, self.jobs - 1], "fanout": [0, 1]}.get(self.shape, range(0, self.jobs, step))
        return [names[start:end] for start, end in pairwise(sorted({*cuts, self.jobs}))]

    def _edges(self) -> list[tuple[str, str]]:
        edges = []
        for parents, children in pairwise(self._layers()):
            for index, child in enumerate(children):
                near = {parents[index % len(parents)], parents[(index + 1) % len(parents)]}
                edges += [(parent, child) for parent in (sorted(near) if self.shape == "layers" else parents)]
        return edges

    @property
    def width(self) -> int:
        return len(self._layers()[:2][-1])

    def bundle(self, site: Site) -> Bundle:
        layers, edges, lines = self._layers(), self._edges(), []
        names = [name for layer in layers for name in layer]
        free = set(layers[0]) if len(layers) > 1 else set()
        for name in names:
            flaky = int(self.retries > 0 and name == names[0] and not self.stalled_script)
            lines += [
                f"JOB {name} node.sub",
                f'VARS {name} task="{name}" gate="{int(name not in free)}" flaky="{flaky}" '
                'attempt="$(RETRY)"',
            ]
            if self.retries:
                lines.append(f"RETRY {name} {self.retries}")
            if self.scripts:
                lines += [
                    f"SCRIPT PRE {name} script.sh pre {name}",
                    f"SCRIPT POST {name} script.sh post {name} $RETURN",
                ]
        lines += [f"PARENT {parent} CHILD {child}" for parent, child in edges]
        options = "try=$(attempt) flaky=$(flaky)"
        more = {} if self.own_log else {"log": ""}
        node = self.description(site, "$(task)", gate="$(gate)", queue=1, options=options, more=more)
        script = _SCRIPT.replace("STALLED", f"{self.stalled_script.lower()} {names[0]}").encode()
        return Bundle(
            self.files(site)
            | {_DAG: "\n".join([*lines, ""]).encode(), "node.sub": node, "script.sh": script},
            _DAG,
            f"{_DAG}.dagman.log",
            executables=[JOB, "script.sh"],
            tasks=self.tokens(site, names),
            # DAGMan is a job too, and the site's rules may ask it whose it is.
            append=[
                f"{key} = {value}"
                for key, value in self.submit.items()
                if key.lower().startswith(("+", "my.", "accounting_group"))
            ],
            dag_nodes=names,
            dag_edges=edges,
            jobs_log=EVENT_LOG if self.own_log else None,
            scripts_log=_SCRIPTS_LOG if self.scripts else None,
        )
