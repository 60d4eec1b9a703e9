#!/bin/busybox sh
# The guest's first process: makes the host's files the root, then becomes the agent.
set -e

/bin/busybox mount -t proc proc /proc # the shell finds its other commands through /proc
mount -t devtmpfs dev /dev
exec 2>/dev/kmsg
for driver in /drivers/*.ko; do
	[ ! -e "$driver" ] || insmod "$driver"
done

# A second emulated CPU is safe only now: the devices are set up, and stale_breakpoints is loaded.
mount -t sysfs sys /sys
for cpu in $(seq "${lab_late_cpus:-0}"); do
	echo 1 >"/sys/devices/system/cpu/cpu$cpu/online"
done

# Bochs has no virtio, so the kernel's arguments name a serial port.
until [ -e ${lab_port:-/dev/vport*p1} ]; do
	usleep 10000
done
port=$(echo ${lab_port:-/dev/vport*p1})
[ -z "$lab_port" ] || stty -F "$port" 115200 raw -echo -iexten clocal

# Send a READY frame and wait; a snapshot resumes here. The host answers with a script that
# sets $now, $release, $modules, $headers, and the writable folders as arguments.
exec 3<>"$port"
printf '\0\0\0\0\0\0\0\0' >&3
read -r size <&3
eval "$(head -c "$size" <&3)"
exec 3>&-
date -s "@$now" >/dev/null

share=trans=virtio,version=9p2000.L,msize=512000
if [ -n "$lab_disc" ]; then
	until [ -e "$lab_disc" ]; do
		usleep 10000
	done
	mount -t iso9660 -o ro "$lab_disc" /host
else
	mount -t 9p -o $share,ro,cache=loose,noxattr host /host
fi
mount -t tmpfs -o mode=755,size=75% changes /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work root /root

cd /root
mount --move /dev dev
mkdir -p dev/pts dev/shm "lib/modules/$release"
mount -t proc proc proc
mount --move /sys sys
mount -t devpts -o gid=5,mode=620,ptmxmode=666 devpts dev/pts
mount -t tmpfs shm dev/shm
mount -t tmpfs -o mode=755 run run
mount -t cgroup2 cgroup2 sys/fs/cgroup
# A self-built kernel may leave these two out.
[ ! -d sys/kernel/tracing ] || mount -t tracefs tracefs sys/kernel/tracing
[ ! -d sys/kernel/debug ] || mount -t debugfs debugfs sys/kernel/debug
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
mkdir -m 1777 run/lock

if [ -n "$modules" ]; then
	mount --bind ".$modules" "lib/modules/$release"
else
	ln -sfn "$headers" "lib/modules/$release/build"
fi

index=0
for folder; do
	mkdir -p ".$folder"
	mount -t 9p -o $share,cache=mmap rw$index ".$folder"
	index=$((index + 1))
done

hostname localhost
ip link set lo up
cp /agent run/lab-agent
exec switch_root /root /run/lab-agent "$port"
