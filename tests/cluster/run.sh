#!/bin/bash
# Runs bigfft on four hosts over TCP, under Open MPI and Slurm, and on one under MPICH. Needs root.
# Usage: run.sh BUILD MPICH_BUILD
set -euo pipefail
here=$(dirname "$(realpath "$0")")

# The namespaces have no route to any other machine, and whatever runs in them ends with this script.
if [[ $$ != 1 ]]; then
  CLUSTER=$(mktemp -d)
  export CLUSTER
  trap 'kill -KILL $! 2>/dev/null || true; rm -rf "$CLUSTER"' EXIT
  unshare --net --uts --ipc --mount --pid --fork --mount-proc --kill-child "$0" "$(realpath "$1")" "$(realpath "$2")" &
  wait $!
  exit
fi

build=$1
mpich_build=$2
cd "$CLUSTER"
# shellcheck source=/dev/null
source "$here/hosts.sh"
export PATH=$build/bin:$PATH TMPDIR=$CLUSTER/private
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_mpi_yield_when_idle=1
hosts=(host1 host2 host3 host4)
job=(--in vol.h5 --backend cpu --threads 1 --host-memory 512K --verify --quiet --report report.json)

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

reported() { sed -n "s/^  \"$1\": \([0-9]*\).*/\1/p" report.json; }

open_mpi() {
  timeout -k 10 600 mpirun.openmpi --allow-run-as-root --host "$(IFS=, && echo "${hosts[*]}")" --bind-to none \
    --mca plm_rsh_agent "$here/hosts.sh" --mca plm_rsh_no_tree_spawn 1 "$@"
}

mpich() { timeout -k 10 600 mpiexec.mpich -n 4 "$@"; }

test_hosts() {
  [[ $(open_mpi hostname | sort | xargs) == "${hosts[*]}" ]] || fail "the ranks are not on four hosts"
  open_mpi "$build/bin/bigfft-test-mpi" '[cpu]~*one node*'
  open_mpi bigfft "${job[@]}" --out whole.npy
  [[ $(reported ranks) == 4 && $(reported scratch_bytes) -gt 0 ]] || fail "the job did not go through disk"
}

test_private_scratch() {
  local status=0
  open_mpi bigfft "${job[@]}" --out private.npy --scratch private 2>messages || status=$?
  [[ $status == 2 && ! -e private.npy ]] || fail "a private scratch folder gave status $status"
  grep -e --scratch messages
}

# shellcheck disable=SC2016  # Each host expands these for itself.
test_killed_host() {
  local faults=(env "LD_PRELOAD=$build/lib/libbigfft_faults.so") launcher
  open_mpi "${faults[@]}" sh -c 'FAULT_LOG=calls.$(hostname) exec "$@"' sh bigfft "${job[@]}" --out counted.npy
  # host3 stops two thirds through its writes, and then dies.
  open_mpi --report-pid launcher.pid "${faults[@]}" "FAULT_AT=$(($(stat -c %s calls.host3) * 2 / 3))" \
    'FAULT_COMMAND=touch stopped; sleep 600' \
    sh -c '[ "$(hostname)" = host3 ] && export FAULT=run || unset LD_PRELOAD; exec "$@"' sh \
    bigfft "${job[@]}" --out resumed.npy 2>messages &
  launcher=$!
  until [[ -e stopped ]]; do
    kill -0 "$launcher" || fail "the job ended early: $(cat messages)"
    sleep 0.1
  done
  crash host3
  sleep 3
  # mpirun may wait for ever on a lost host, so this ends what is left, as a batch system would.
  kill -KILL "$(cat launcher.pid)" 2>/dev/null || true
  if wait "$launcher" || [[ -e resumed.npy ]]; then fail "the job outlived its host"; fi
  for host in "${hosts[@]}"; do [[ $host == host3 ]] || crash "$host"; done
  sleep 1
  for host in "${hosts[@]}"; do boot "$host"; done
  open_mpi bigfft "${job[@]}" --out resumed.npy
  (($(reported resumed_tiles) > 0)) || fail "the job began again"
  cmp resumed.npy whole.npy
}

# The hosts claim what the script asks for. Their GPUs are empty files, so bigfft takes the CPU.
test_slurm() {
  export SLURM_CONF=$CLUSTER/slurm.conf SCRATCH=$CLUSTER
  mkdir state
  touch gpu{0..3}
  echo "Name=gpu File=$CLUSTER/gpu[0-3]" >gres.conf
  printf '%s\n' ClusterName=bigfft SlurmctldHost=login AuthType=auth/none CredType=cred/none GresTypes=gpu \
    ProctrackType=proctrack/linuxproc TaskPlugin=task/none SelectType=select/cons_tres MailProg=/bin/true \
    SlurmdParameters=config_overrides "StateSaveLocation=$CLUSTER/state" "SlurmdSpoolDir=$TMPDIR/slurmd" \
    "SlurmctldPidFile=$CLUSTER/slurmctld.pid" "SlurmdPidFile=$TMPDIR/slurmd.pid" "TmpFS=$TMPDIR" \
    'NodeName=host[1-4] CPUs=64 RealMemory=256000 Gres=gpu:4' 'PartitionName=all Nodes=ALL Default=YES' >slurm.conf
  slurmctld -D &>slurm.log &
  for host in "${hosts[@]}"; do on_host "$host" slurmd -D &>>slurm.log & done
  sed -n '/^#!\/bin\/bash/,/^srun/p' "$here/../../docs/mpi.md" >batch.sh
  timeout 600 sbatch --wait --output batch.log batch.sh || fail "$(cat batch.log slurm.log)"
  grep 'with 16 ranks' batch.log
  bigfft --in spectrum.h5 --inverse --out back.h5 --quiet
  h5diff --delta=1e-4 --exclude-attribute /data vol.h5 back.h5 /data
}

test_mpich() {
  ldd "$mpich_build/bin/bigfft" | grep libmpich
  # MPICH's ranks never yield their cores, so the whole suite would take long on a small machine.
  mpich "$mpich_build/bin/bigfft-test-mpi" 'CPU: Transforms go from pencils*,CPU: A failed execution*,CPU: Messages*'
  mpich "$mpich_build/bin/bigfft" "${job[@]}" --out mpich.npy
  cmp mpich.npy whole.npy
}

make_network
for host in "${hosts[@]}"; do boot "$host"; done
bigfft generate --out vol.h5 --dims 96x90x100 --quiet
for name in hosts private_scratch killed_host slurm mpich; do
  echo "== $name"
  "test_$name"
done
echo "All passed"
