# Process 1 of a pod. It outlives each boot of the node, reaps orphans, and passes the kubelet's SIGTERM on.
own=/etc/htcondor-chaos
leave() {
    [ ! -e $own/deaf ] || return 0
    [ ! -e $own/boot.pid ] || sh $own/switch.sh shut_down
    touch $own/stopped
    while [ -e $own/copying ]; do sleep 1; done
    exit 0
}
trap leave TERM
while :; do
    sleep infinity &
    wait $!
done
