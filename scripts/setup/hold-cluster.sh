#!/usr/bin/env bash
# hold-cluster.sh FOLDER
# Runs a Kubernetes of one node until standard input ends, then removes all trace of it, FOLDER included.
# FOLDER holds its settings. The node has a network, mounts and process ids of its own, and no way out of them.
set -eu
cd "$1"
group=berth-${PWD##*/}

# Prints the folder that the node gets in each cgroup hierarchy. On v1 it lies within the caller's own limits.
cgroups() {
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    echo "/sys/fs/cgroup/$group"
  else
    sed -nE "s|^[0-9]+:(name=)?([^:]+):(.*)|/sys/fs/cgroup/\2\3/$group|p" /proc/self/cgroup
  fi
}

join_cgroups() {
  for folder in "$@"; do
    mkdir "$folder"
    # A new cpuset takes no process until it has processors and memory.
    [[ $folder != */cpuset/* ]] || for set in cpus mems; do cp "$folder/../cpuset.$set" "$folder"; done
    # A whole cluster would otherwise get no more of a busy processor than one process beside it.
    [[ ! -e $folder/cpu.shares ]] || echo 4096 >"$folder/cpu.shares"
    echo "$BASHPID" >"$folder/cgroup.procs"
  done
}

# The kubelet takes the top of /sys/fs/cgroup for its own, so the node's folders are mounted there.
mount_cgroups() {
  if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
    umount /sys/fs/cgroup
    mount -t cgroup2 none /sys/fs/cgroup
    mkdir /sys/fs/cgroup/init
    echo $$ >/sys/fs/cgroup/init/cgroup.procs
    sed -E 's/\w+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
    return
  fi
  mount -t tmpfs none /sys/fs/cgroup
  cut -d: -f2 /proc/self/cgroup | grep . | while read -r kind; do
    mount --mkdir -t cgroup -o "${kind/#name=/none,name=}" none "/sys/fs/cgroup/${kind#name=}"
  done
}

be_the_node() {
  mount --make-rshared /
  mount_cgroups
  for folder in /run /var/lib /var/log; do mount -t tmpfs none $folder; done
  # Pods' volumes go on the disk: in a tmpfs their files would count as their memory.
  mkdir volumes
  mount --mkdir --bind volumes /var/lib/kubelet
  # The kubelet insists on writing these, which hold for the whole machine. It gets plain files in their place.
  for setting in /proc/sys/{vm/{overcommit_memory,panic_on_oom},kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}}; do
    cat "$setting" >"/run/${setting##*/}"
    mount --bind "/run/${setting##*/}" "$setting"
  done
  hostname node
  ip link set lo up
  ip link add name uplink up type bridge
  ip address add 10.200.0.2/24 dev uplink
  # With no kube-proxy, pods reach the API server because its service's address is one of the node's.
  ip address add 10.96.0.1/32 dev uplink
  ip route add default dev uplink

  controllers=deployment,replicaset,serviceaccount,nodelifecycle,persistentvolume-binder,root-ca-cert-publisher
  daemon() { "$@" &>"$1.log" & }
  daemon containerd --config containerd.toml
  daemon etcd --data-dir /run/etcd --unsafe-no-fsync
  daemon kube-apiserver --etcd-servers=http://127.0.0.1:2379 --secure-port=443 --advertise-address=10.200.0.2 \
    --cert-dir=tls --token-auth-file=admin.csv --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24 \
    --service-account-{signing-,}key-file=signing.pem --service-account-issuer=berth \
    --kubelet-preferred-address-types=InternalIP --watch-cache=false
  (
    until kubectl get --raw /readyz &>/dev/null; do sleep 0.5; done
    daemon kubelet --config kubelet.json --kubeconfig admin.json --node-ip 10.200.0.2
    daemon kube-scheduler --kubeconfig admin.json --leader-elect=false --secure-port=0
    daemon kube-controller-manager --kubeconfig admin.json --leader-elect=false --secure-port=0 \
      --root-ca-file=tls/apiserver.crt --kube-api-qps=200 --controllers="$controllers"
  ) &
  echo up
  # This is process 1: when it exits, the kernel ends all the others.
  read -r _ || true
}

if [[ ${2-} == node ]]; then
  be_the_node
  exit
fi

mapfile -t folders < <(cgroups)
(
  join_cgroups "${folders[@]}"
  echo "$BASHPID" >pid
  exec unshare --cgroup --mount --net --uts --pid --fork --mount-proc bash "$0" "$1" node
) || true
for folder in "${folders[@]}"; do
  # A cgroup is busy for a moment after its last process has ended.
  for _ in {1..25}; do [[ ! -d $folder ]] || find "$folder" -depth -type d -delete 2>/dev/null || sleep 0.2; done
done
rm -rf --one-file-system "$1"
