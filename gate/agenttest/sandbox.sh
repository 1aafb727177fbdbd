#!/bin/bash
# Furnishes the new namespaces that run.sh made, then runs the tests as an ordinary user.
# This shell stays as process 1: it reaps orphans, and its end is the end of every stray.
set -euo pipefail
[ $$ = 1 ] || { echo "sandbox.sh is not for direct use: run make test-agents" >&2; exit 2; }
agents=$1 built=$2 node=$3
shift 3

ip link set lo up

# The new /home is put together aside, because what goes into it may lie under the old one.
stage=$built/home
mkdir "$stage"
mount -t tmpfs -o mode=755 home "$stage"
mkdir "$stage"/{agents,source,bin,etc,dev}
mount --bind -o ro "$agents" "$stage/agents"
mount --bind -o ro . "$stage/source"
install -m 755 "$built"/{assent,agenttest} "$stage/bin"
touch "$stage/bin/node"
mount --bind -o ro "$node" "$stage/bin/node"
chown 1000:1000 "$stage/dev"

for needed in alternatives ld.so.cache os-release; do
  [ ! -e "/etc/$needed" ] || cp -a "/etc/$needed" "$stage/etc"
done
echo 'dev:x:1000:1000::/home/dev:/bin/bash' >"$stage/etc/passwd"
echo 'dev:x:1000:' >"$stage/etc/group"
echo '127.0.0.1 localhost' >"$stage/etc/hosts"

mount --rbind "$stage" /home
mount --bind /home/etc /etc
for private in /tmp /run /root; do
  [ ! -d "$private" ] || mount -t tmpfs private "$private"
done

cd /home/dev
setpriv --reuid 1000 --regid 1000 --clear-groups --no-new-privs \
  env -i HOME=/home/dev PATH=/home/bin:/usr/local/bin:/usr/bin:/bin /home/bin/agenttest "$@"
exit $?
