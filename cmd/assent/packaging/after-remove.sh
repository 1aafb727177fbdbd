#!/bin/sh
# Even a purge keeps the keys and the audit log, which nothing could bring back.
set -e
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
if [ "$1" = purge ] || [ "$1" = 0 ] && [ -d /etc/assent/service ]; then
	echo "Kept: the host's data in /var/lib/assent, its settings in /etc/assent/service, and the user assent."
fi
