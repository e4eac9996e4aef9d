#!/usr/bin/env bash
# Runs the Slurm examples on a one-node cluster of its own, on loopback. Needs root, and build/dsverify.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
"$root/tools/install-packages.sh" slurm
PATH=$root/build:$PATH

work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$work"' EXIT

export SLURM_CONF=$work/slurm.conf
cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SlurmdParameters=config_overrides
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES State=UP
CONF
mkdir state spool
mungekey --create --keyfile munge.key
munged --foreground --force --key-file munge.key --socket "$work/munge.socket" --pid-file munge.pid \
  --seed-file munge.seed 2>munged.log &
daemons+=($!)
until [[ -S munge.socket ]]; do kill -0 $! && sleep 0.1; done
slurmctld -D 2>slurmctld.log >&2 &
daemons+=($!)
slurmd -D -N node 2>slurmd.log >&2 &
daemons+=($!)
timeout 60 sh -c 'until sinfo -h -o %t 2>/dev/null | grep -qx idle; do sleep 0.5; done' || { tail ./*.log; exit 1; }

"$root/tools/demo-database.sh" db
dsverify manifest --quiet db

# usage: expect STATUS TEXT SBATCH_ARGUMENT...
expect() {
  local status=0
  timeout 120 sbatch --quiet --wait --cpus-per-task=1 --output=job.out "${@:3}" echo training started || status=$?
  cat job.out
  ((status == $1)) && grep -q "$2" job.out && { ((status == 0)) || ! grep -q 'training started' job.out; }
}
examples=$root/docs/examples
expect 0 'training started' --ntasks=2 "$examples/sharded.sbatch" db
expect 0 'training started' --nodes=1 "$examples/each-node.sbatch" db copy
printf x | dd of=db/data.mdb bs=1 seek=15000000 conv=notrunc status=none
expect 1 '1 of 1,000 records differs' --ntasks=2 "$examples/sharded.sbatch" db
expect 0 'training started' --nodes=1 "$examples/each-node.sbatch" db copy
expect 121 'the source does not have' --nodes=1 "$examples/each-node.sbatch" db second-copy
echo "The Slurm examples work."
