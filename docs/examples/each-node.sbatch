#!/usr/bin/env bash
# Brings the source's version of a dataset to each node's own disk, proves it, and trains.
# usage: sbatch --nodes=N each-node.sbatch SOURCE LOCAL_COPY COMMAND...
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
set -euo pipefail
# From Slurm 22.05 on, srun may not take this over from sbatch, and would give each task one CPU.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
source=$1 copy=$2
shift 2

# The source may be a path, host:path, https:// or s3://. A node fetches only what it lacks, and one bad node stops the job.
srun --kill-on-bad-exit dsverify run "$copy" --from "$source" -- "$@"
