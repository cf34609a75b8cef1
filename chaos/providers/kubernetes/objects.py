"""The objects that a pool is made of, as the API server takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chaos.model.topology import Volume
from chaos.providers.docker.labels import NODE, RUN
from chaos.providers.kubernetes.spec import KubernetesSpec
from chaos.transports.kubernetes_api import Json

FILES = Path(__file__).parent / "files"
NETWORK = "htcondor-chaos.network"
_MANAGED_BY = ("app.kubernetes.io/managed-by", "htcondor-chaos")
OURS = "=".join(_MANAGED_BY)
_CLAIM_SIZE = "1Gi"
_LOST_WORKER_SECONDS = 5
"""Kubernetes' own 300 would keep a case waiting for a pod that never starts."""


def selector(tag: str) -> str:
    return f"{OURS},{RUN}={tag}"


def name_of(tag: str, part: str = "") -> str:
    return "-".join(filter(None, ("chaos", tag, part)))


def anchor(tag: str, about: Mapping[str, str], seconds: int | None) -> Json:
    """A Job that runs nothing and owns the pool. Once its deadline passes, Kubernetes removes them all."""
    # It has to pass the strictest Pod Security level, though it is never made into a pod.
    closed = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    never = {"name": "none", "image": "none", "securityContext": closed}
    idle = {"restartPolicy": "Never", "containers": [never]}
    idle |= {"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}}  # type: ignore[dict-item]
    labels = dict([_MANAGED_BY, (RUN, tag)])
    return {
        "metadata": {"name": name_of(tag), "labels": labels, "annotations": dict(about)},
        "spec": {
            "parallelism": 0,
            "completions": 1,
            "activeDeadlineSeconds": seconds,
            "ttlSecondsAfterFinished": 0,
            "template": {"spec": idle},
        },
    }


@dataclass(frozen=True)
class Blueprint:
    """What the objects of one pool have in common."""

    spec: KubernetesSpec
    tag: str
    image: str
    net_admin: bool
    sysctls: Mapping[str, str] = field(default_factory=dict)
    owner: str = ""
    """The uid of its anchor."""
    on_one_worker: bool = False

    def _metadata(self, part: str, labels: Mapping[str, str]) -> Json:
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name_of(self.tag), "uid": self.owner}
        return {
            "name": name_of(self.tag, part),
            "labels": dict([_MANAGED_BY, (RUN, self.tag), *labels.items()]),
            "ownerReferences": [owner] if self.owner else [],
        }

    def policy(self) -> Json:
        """Its pods reach each other, and nothing else."""
        own = {"podSelector": {"matchLabels": {NETWORK: self.tag}}}
        rules = {
            "policyTypes": ["Ingress", "Egress"],
            "ingress": [{"from": [own]}],
            "egress": [{"to": [own]}],
        }
        return {"metadata": self._metadata("", {}), "spec": {**own, **rules}}

    def claim(self) -> Json:
        spec = {
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": _CLAIM_SIZE}},
            "storageClassName": self.spec.storage_class or None,
        }
        return {"metadata": self._metadata("", {}), "spec": spec}

    def pod(
        self,
        node: str,
        *,
        hostname: str = "",
        volumes: Sequence[Volume] = (),
        claimed: Sequence[Volume] = (),
        inside: bool = True,
    ) -> Json:
        """The `claimed` volumes are folders of the pool's claim. The policy covers a pod that is `inside`."""
        claim = {"name": "claim", "persistentVolumeClaim": {"claimName": name_of(self.tag)}}
        disks: list[Json] = [claim] if claimed else []
        mounts = [{"name": "claim", "subPath": one.name, "mountPath": one.folder} for one in claimed]
        for volume in (volume for volume in volumes if volume not in claimed):
            name, small = (
                volume.name.replace("_", "-"),
                {"medium": "Memory", "sizeLimit": f"{volume.megabytes}Mi"},
            )
            disks.append({"name": name, "emptyDir": small if volume.megabytes else {}})
            mounts.append({"name": name, "mountPath": volume.folder})
        container = {
            "name": "node",
            "image": self.image,
            "imagePullPolicy": "IfNotPresent",
            "command": ["/bin/sh", "-c", (FILES / "pod.sh").read_text()],
            "env": [{"name": "TZ", "value": "UTC"}],
            "resources": self.spec.resources,
            "securityContext": {"runAsUser": 0, "capabilities": {"add": ["NET_ADMIN"] * self.net_admin}},
            "volumeMounts": mounts,
        }
        own = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {RUN: self.tag}}}
        where: Json = (
            {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [own]}}}
            if self.on_one_worker
            else {"topologySpreadConstraints": [{**own, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}]}
        )
        briefly = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": _LOST_WORKER_SECONDS}
        spec = {
            "hostname": hostname or node,
            "containers": [container],
            "volumes": disks,
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 2,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "dnsPolicy": "None",
            "dnsConfig": {"nameservers": ["127.0.0.1"]},
            "imagePullSecrets": [{"name": self.spec.pull_secret}] if self.spec.pull_secret else [],
            "securityContext": {"sysctls": [{"name": k, "value": v} for k, v in self.sysctls.items()]},
            "nodeSelector": {"kubernetes.io/os": "linux"},
            **where,
            "tolerations": [
                {"key": f"node.kubernetes.io/{state}", **briefly} for state in ("not-ready", "unreachable")
            ],
        }
        labels = {NODE: node} | ({NETWORK: self.tag} if inside else {})
        return {"metadata": self._metadata(node, labels), "spec": spec}


def seal(peers: Sequence[str], gone: Sequence[str]) -> str:
    """How a pod closes itself off. A call to a stranger fails at once, and one to `gone` hangs."""
    ours = ", ".join(peers)
    silence = f"ip daddr {{ {', '.join(gone)} }} drop;" if gone else ""
    return f"""
table inet htcondor_chaos_seal
delete table inet htcondor_chaos_seal
table inet htcondor_chaos_seal {{
    chain input {{ type filter hook input priority 10; policy drop; iif lo accept
        ip saddr {{ {ours} }} accept; icmp type destination-unreachable accept; }}
    chain output {{ type filter hook output priority 10; oif lo accept; ip daddr {{ {ours} }} accept
        {silence} meta l4proto tcp reject with tcp reset; reject; }}
}}
"""
