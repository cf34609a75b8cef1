#!/bin/sh
# Installs Kubernetes' programs in .tools/kubernetes/bin, unless they are there.
set -eu
folder=$(cd "$(dirname "$0")/../.." && pwd)/.tools/kubernetes
[ ! -x "$folder/bin/kubelet" ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "make test-kubernetes gets Kubernetes from conda-forge, and needs micromamba for that. Install it, or put" >&2
    echo "kubeadm, kubectl, kubelet, kube-apiserver, kube-controller-manager and kube-scheduler in $folder/bin." >&2
    exit 2
fi
micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34
