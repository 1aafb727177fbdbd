#!/bin/bash
# boot.sh SYSTEM FILES COMMAND... boots systemd from the folder SYSTEM, with FILES at /mnt, and runs a command there.
# The system has its own processes, users, mounts and control group, and no network but loopback. What it writes is
# kept in memory, and ends with it.
set -euo pipefail

if [ "$1" = --init ]; then
	system=$2 files=$3 scratch=$4 root=$4/root
	mount -t tmpfs tmpfs "$scratch"
	mkdir -m 755 "$root" "$scratch/changes" "$scratch/work"
	mount -t overlay overlay -o "lowerdir=$system,upperdir=$scratch/changes,workdir=$scratch/work" "$root"
	mount --bind -o ro "$files" "$root/mnt"
	mount -t proc proc "$root/proc"
	mount --bind -o ro "$root/proc/sys" "$root/proc/sys" # the kernel's settings are the real machine's
	mount -t sysfs -o ro sysfs "$root/sys"
	mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
	mount -t tmpfs -o mode=755 tmpfs "$root/dev"
	for device in null zero full random urandom tty; do
		cp -a "/dev/$device" "$root/dev/"
	done
	mkdir "$root/dev/pts"
	mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts "$root/dev/pts"
	ln -s pts/ptmx "$root/dev/ptmx"
	echo "127.0.0.1 localhost test assent.example.com" >"$root/etc/hosts"
	echo test >"$root/etc/hostname"
	for unit in postgresql.service getty.target timers.target systemd-sysctl.service systemd-binfmt.service systemd-random-seed.service; do
		ln -sf /dev/null "$root/etc/systemd/system/$unit"
	done
	cd "$root"
	pivot_root . media
	umount --lazy /media
	exec env -i container=assent-test setpriv --bounding-set -sys_module,-sys_time,-sys_rawio,-syslog /lib/systemd/systemd
fi

system=$1 files=$2
shift 2
group=$(findmnt --types cgroup2 --noheadings --first-only --output TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)/assent-test-$$
scratch=$(mktemp -d)
mkdir "$group"
(
	echo $BASHPID >"$group/cgroup.procs"
	exec unshare --cgroup --ipc --mount --net --pid --uts --fork --kill-child bash "$0" --init "$system" "$files" "$scratch"
) &
booted=$!

shut_down() {
	kill -KILL $booted 2>/dev/null || true
	wait $booted 2>/dev/null || true
	while grep -q 'populated 1' "$group/cgroup.events"; do sleep 0.1; done
	find "$group" -depth -type d -exec rmdir {} +
	rmdir "$scratch"
}
trap shut_down EXIT

until init=$(pgrep --parent $booted --exact systemd) && [ -S "/proc/$init/root/run/systemd/private" ]; do
	kill -0 $booted
	sleep 0.1
done
inside=(nsenter --target "$init" --cgroup --ipc --mount --net --pid --uts env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root)
"${inside[@]}" systemctl is-system-running --wait >/dev/null || true # units that need real hardware fail
"${inside[@]}" "$@"
