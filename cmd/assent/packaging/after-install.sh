#!/bin/sh
# Starts nothing new: `assent service install` does that. A service that runs this package's program is restarted.
set -e
[ -d /run/systemd/system ] || exit 0
systemctl daemon-reload
if [ -e /etc/systemd/system/assent.service ]; then
	echo "The service runs another copy of Assent. To use this one: sudo /usr/bin/assent service install"
else
	systemctl try-restart assent.service || echo "The service did not start again: see sudo journalctl -u assent" >&2
fi
