#!/bin/sh
# Mounts the container's own cgroups where HTCondor looks for them, and prints their version and controllers.
# The argument is the version, 1 or 2. Without one it is that of the engine.
set -eu
top=/sys/fs/cgroup
version=${1:-$([ -e $top/cgroup.controllers ] && echo 2 || echo 1)}

refuse() {
    umount "$1"
    echo "the container has no cgroup of its own in $1" >&2
    exit 1
}

if [ "$version" = 1 ]; then
    mount -t tmpfs -o mode=755 tmpfs $top
    for folder in memory freezer devices cpu,cpuacct; do
        # Controllers that the machine has joined can only be mounted together.
        joined=$(sed -n "s/^[0-9]*:\(\([^:]*,\)*${folder#*,}\(,[^:]*\)*\):.*/\1/p" /proc/self/cgroup)
        mkdir $top/$folder
        mount -t cgroup -o "${joined:?the machine has no $folder controller}" cgroup $top/$folder
        [ ! -e $top/$folder/release_agent ] || refuse $top/$folder # only the machine's root has that file
    done
    echo 1 memory freezer devices cpuacct
else
    # A new mount of cgroup2 fails on top of the same one.
    mount -t tmpfs -o mode=755 tmpfs $top
    mount -t cgroup2 cgroup2 $top
    [ -e $top/cgroup.type ] || refuse $top
    # A cgroup that hands controllers down can hold no process. The packaged unit calls its own one leaf too.
    mkdir -p $top/leaf
    for controller in "" $(cat $top/cgroup.controllers); do
        for try in 1 2 3 4 5 last; do
            for pid in $(cat $top/cgroup.procs); do echo "$pid" >$top/leaf/cgroup.procs || true; done 2>/dev/null
            [ -z "$controller" ] || echo "+$controller" >$top/cgroup.subtree_control && break
            [ $try != last ]
        done
    done
    echo 2 "$(cat $top/cgroup.subtree_control)"
fi
