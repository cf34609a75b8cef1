#!/bin/sh
# Process 1 of a node. HTCondor's service starts two minutes after a boot, as its delayed start has it do.
if ! id condor-slot1 >/dev/null 2>&1; then
    uid=20000
    for slot in 1 $(seq -f 1_%g 16); do
        uid=$((uid + 1))
        echo "condor-slot$slot:x:$uid:65534::/:/bin/false" >>/etc/passwd
        echo "SLOT${slot}_USER = condor-slot$slot" >>/etc/condor/config.d/91-accounts
    done
    cp /standin/condor_config /etc/condor/config.d/90-standin
    chown condor /standin/C/Condor/log /standin/C/Condor/execute /standin/C/Condor/spool
    sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
else
    [ ! -e /standin/boot_seconds ] || sleep "$(cat /standin/boot_seconds)"
    (sleep 120 && /standin/hooks/service-start) &
fi
install -d -m 755 -o condor -g condor /var/run/condor /var/lock/condor
rm -f /standin/loaded/*
[ ! -x /standin/hooks/firewall ] || /standin/hooks/firewall
rm -f /standin/down
while :; do
    sleep infinity &
    wait $!
done
