#!/bin/sh
# A worker. Arguments: the first two numbers of the network, its own number, and the number of workers.
set -eu
net=$1 number=$2 workers=$3

# Only this container's own network settings and cgroups become writable.
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net
for folder in $(findmnt -rn -t cgroup,cgroup2 -o TARGET); do mount -o remount,bind,rw "$folder"; done
# The kubelet insists on setting these, which belong to the whole machine. It gets copies.
for name in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    cat "/proc/sys/$name" >"/run/${name##*/}"
    mount --bind "/run/${name##*/}" "/proc/sys/$name"
done
mount --make-rshared /
ln -sf /dev/null /dev/kmsg
echo 1 >/proc/sys/net/ipv4/ip_forward
# The control plane and the registry take the pods for their neighbours, and have no route to them.
echo 1 >/proc/sys/net/ipv4/conf/eth0/proxy_arp
for other in $(seq "$workers"); do
    [ "$other" = "$number" ] || ip route replace "$net.$other.0/24" via "$net.0.1$other"
done

mkdir -p /etc/cni/net.d /etc/containerd
cat >/etc/cni/net.d/10-pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true,
  "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [[{"subnet": "$net.$number.0/24"}]],
           "routes": [{"dst": "$net.0.0/16"}]}}]}
END
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$net.0.9:5000/pause:1"
restrict_oom_score_adj = true
containerd.snapshotter = "overlayfs"
cni.bin_dir = "/usr/lib/cni"
registry.mirrors."$net.0.9:5000".endpoint = ["http://$net.0.9:5000"]
END
cat >/run/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
authentication: {x509: {clientCAFile: /etc/kubernetes/ca.crt}}
resolvConf: ""
failSwapOn: false
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
END

containerd >/var/log/containerd.log 2>&1 &
until ctr version >/dev/null 2>&1; do sleep 0.5; done
exec kubelet --config /run/kubelet.yaml --kubeconfig /etc/kubernetes/kubelet.conf --node-ip "$net.0.1$number" \
    >/var/log/kubelet.log 2>&1
