#!/bin/bash
# Four hosts on one bridge, for run.sh. Each has its own network, name, processes, /dev/shm and folder `private`.
# Usage: hosts.sh HOST COMMAND...   runs a command there, as rsh would.

make_network() {
  hostname login
  ip link set lo up
  ip link add name net type bridge
  ip address add 10.77.0.254/24 dev net
  ip link set net up
  printf '%s\n' '127.0.0.1 localhost' '10.77.0.254 login' '10.77.0.'{'1 host1','2 host2','3 host3','4 host4'} >hosts
  mount --bind hosts /etc/hosts
  mkdir private
}

# Killing a host's first process kills all the others.
boot() {
  local host=$1 parent first=
  unshare --net --uts --ipc --mount --pid --fork --mount-proc sleep infinity 2>/dev/null &
  parent=$!
  until [[ $first && $(cat "/proc/$first/comm") == sleep ]]; do
    sleep 0.05
    first=$(pgrep -P "$parent" || true)
  done
  echo "$first" >"$host.pid"
  ip link add name "to$first" type veth peer name net netns "$first"
  ip link set "to$first" master net up
  on_host "$host" "hostname $host && ip link set lo up && ip address add 10.77.0.${host#host}/24 dev net &&
    ip link set net up && mount -t tmpfs none /dev/shm && mount -t tmpfs none private"
}

crash() { kill -KILL "$(cat "$1.pid")"; }

on_host() {
  nsenter --target "$(cat "$CLUSTER/$1.pid")" --net --uts --ipc --mount --pid sh -c "cd '$CLUSTER' && { ${*:2}
  }"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then on_host "$@"; fi
