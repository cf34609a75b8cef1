#!/bin/sh
# Process 1 of a node. Like systemd, it outlives the master, reaps orphans, and stops HTCondor with SIGQUIT.
own=/etc/htcondor-chaos

if [ ! -e $own/booted ]; then
    cat $own/passwd >>/etc/passwd
    cat $own/group >>/etc/group
    # Docker's DNS forgets a dead container's name, which real DNS doesn't.
    sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
    xargs -r -d '\n' install -d -m 755 -o condor -g condor <$own/folders
    install -d -m 755 -o chaos -g chaos /home/chaos
fi
# With no route, a site's script that calls home fails at once instead of waiting.
[ ! -e $own/sealed ] || ip route del default 2>/dev/null
install -d -m 755 -o condor -g condor /var/run/condor /var/lock/condor
. $own/equipment.sh

stop() {
    for process in /proc/[0-9]*; do
        read -r name <"$process/comm" && [ "$name" = condor_master ] || continue
        kill -QUIT "${process#/proc/}"
        while [ -e "$process" ]; do sleep 0.5; done
    done 2>/dev/null
    exit 0
}
trap stop TERM

# The first start is the harness's, so that the collector is up before anyone reports to it.
if [ -e $own/booted ]; then
    condor_master -f </dev/null >/var/tmp/condor_master.out 2>&1 &
fi
touch $own/booted
while :; do
    sleep infinity &
    wait $!
done
