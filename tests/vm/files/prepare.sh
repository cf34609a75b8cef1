#!/bin/sh
# Makes a disk of the tree in /guest, and starts libvirt. Arguments: the guest's address, and the login's key.
set -eu
cd /guest

# What Docker and the image's recipe put there. With .dockerenv, systemd takes itself to be in a container.
rm -f .dockerenv usr/sbin/policy-rc.d
echo vm >etc/hostname
printf '127.0.0.1 localhost\n%s vm.guest.test vm\n' "$1" >etc/hosts
sed -i 's/^hosts:.*/hosts: files/' etc/nsswitch.conf
# No gateway: it reaches this machine, and nothing beyond.
printf '[Match]\nName=eth0\n[Network]\nAddress=%s/24\nLinkLocalAddressing=no\n' "$1" >etc/systemd/network/eth0.network
chroot . systemctl --quiet enable systemd-networkd
chroot . systemctl --quiet mask getty.target timers.target user@.service modprobe@.service
rm usr/lib/systemd/system-generators/*
chroot . systemd-machine-id-setup

chroot . useradd -m -p '*' admin
chroot . useradd -m chaos
echo 'admin ALL=(ALL) NOPASSWD: ALL' >etc/sudoers.d/admin
mkdir home/admin/.ssh
echo "$2" >home/admin/.ssh/authorized_keys
install -m 600 /vm/host_key etc/ssh/ssh_host_ed25519_key

mv boot/vmlinuz-* /vm/vmlinuz
mv boot/initrd.img-* /vm/initrd.img
mke2fs -q -t ext4 -d /guest /vm/disk 4G
rm -rf /guest/*

ip link add private type bridge
ip link set private up
ip link set uplink master private up

# libvirt gets none of the privileges that these features need.
cat >/etc/libvirt/qemu.conf <<END
user = "root"
group = "root"
security_driver = "none"
remember_owner = 0
cgroup_controllers = []
namespaces = []
stdio_handler = "file"
END
libvirtd --daemon
