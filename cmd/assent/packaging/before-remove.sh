#!/bin/sh
# Stops a service that runs this package's program, unless this is an upgrade. dpkg says "remove", and rpm 0.
set -e
case $1 in remove | 0) ;; *) exit 0 ;; esac
if [ -d /run/systemd/system ] && [ ! -e /etc/systemd/system/assent.service ]; then
	systemctl disable --now assent.service
fi
