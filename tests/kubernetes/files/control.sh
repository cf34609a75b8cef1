#!/bin/sh
# The control plane. Arguments: the first two numbers of the network, and the workers' names.
set -eu
net=$1
shift
K=/etc/kubernetes P=/etc/kubernetes/pki
cat >/run/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: $net.0.10}
nodeRegistration: {criSocket: "unix:///run/containerd/containerd.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubelet --version | cut -d ' ' -f 2 | cut -d - -f 1 | cut -d + -f 1)
encryptionAlgorithm: ECDSA-P256
networking: {serviceSubnet: $net.255.0/24}
END
kubeadm init phase certs all --config /run/kubeadm.yaml
kubeadm init phase kubeconfig all --config /run/kubeadm.yaml
for worker; do
    kubeadm kubeconfig user --config /run/kubeadm.yaml --client-name "system:node:$worker" --org system:nodes \
        >"$K/$worker.conf"
done

etcd --data-dir /var/lib/etcd --unsafe-no-fsync >/var/log/etcd.log 2>&1 &
# It comes back after a test has killed it.
while :; do
    kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$net.0.10" \
        --authorization-mode=Node,RBAC --service-cluster-ip-range="$net.255.0/24" \
        --client-ca-file=$P/ca.crt --tls-cert-file=$P/apiserver.crt --tls-private-key-file=$P/apiserver.key \
        --kubelet-preferred-address-types=InternalIP --kubelet-client-key=$P/apiserver-kubelet-client.key \
        --kubelet-client-certificate=$P/apiserver-kubelet-client.crt \
        --service-account-issuer=https://kubernetes.default.svc --service-account-key-file=$P/sa.pub \
        --service-account-signing-key-file=$P/sa.key >>/var/log/api-server.log 2>&1 &
    echo $! >/run/api-server.pid
    wait $! || sleep 5
done &

export KUBECONFIG=$K/super-admin.conf
until kubectl get --raw /readyz >/dev/null 2>&1; do sleep 1; done
kubectl create clusterrolebinding api-to-kubelet --clusterrole=system:kubelet-api-admin \
    --user=kube-apiserver-kubelet-client
kube-controller-manager --kubeconfig=$K/controller-manager.conf --leader-elect=false --root-ca-file=$P/ca.crt \
    --use-service-account-credentials --service-account-private-key-file=$P/sa.key \
    >/var/log/controller-manager.log 2>&1 &
kube-scheduler --kubeconfig=$K/scheduler.conf --leader-elect=false >/var/log/scheduler.log 2>&1 &
touch /run/ready
wait
