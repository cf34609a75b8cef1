#!/bin/sh
# A node's power switch, inside its pod. A signal to -1 reaches all but process 1 and the sender.
own=/etc/htcondor-chaos
PATH=$PATH:/usr/sbin:/sbin
filters() { [ -e $own/seal.nft ]; }
await_end() { while [ -n "$boot" ] && [ -e "/proc/$boot" ]; do sleep 0.2; done; }
[ ! -e $own/boot.pid ] || read -r boot <$own/boot.pid

case $1 in
seal)
    ! filters || nft -f $own/seal.nft
    ;;
boot)
    if filters; then
        # A boot loses the rules of earlier faults.
        nft list tables | while read -r _ family name; do
            case $name in chaos_*) nft delete table "$family" "$name" ;; esac
        done
        for device in /sys/class/net/*; do tc qdisc del dev "${device##*/}" root 2>/dev/null; done
    fi
    setsid sh $own/boot.sh </dev/null >>/var/tmp/boot.out 2>&1 &
    echo $! >$own/boot.pid
    ;;
shut_down)
    [ -z "$boot" ] || kill -TERM "$boot"
    await_end
    ;;
off)
    kill -KILL -1
    await_end
    rm -f $own/boot.pid
    # A machine that is off is silent. Without this, its peers would be refused at once.
    silent='priority -20; policy drop; tcp dport 22 accept; tcp sport 22 accept' # but for pulse.py
    ! filters || nft "table inet chaos_off { chain input { type filter hook input $silent; };
        chain output { type filter hook output $silent; }; }"
    ;;
pause)
    grep -l '^State:.T' /proc/[0-9]*/status >$own/stopped-before 2>/dev/null
    kill -STOP -1
    ;;
go_on)
    pids=$(printf '%s\n' /proc/[0-9]*/status | grep -vxFf $own/stopped-before | cut -d / -f 3)
    kill -CONT $pids 2>/dev/null
    exit 0 # some of them were that pipeline
    ;;
esac
