#!/usr/bin/env bash
# Divides the check of a dataset on shared storage among the tasks, and trains. Submit it from a shared folder.
# usage: sbatch --ntasks=N sharded.sbatch DATASET COMMAND...
#SBATCH --cpus-per-task=8
set -euo pipefail
# From Slurm 22.05 on, srun may not take this over from sbatch, and would give each task one CPU.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
dataset=$1
shift

reports=dsverify-$SLURM_JOB_ID
mkdir -p "$reports"
# The verdict is merge's: it names the damage, and refuses if a task died.
srun --kill-on-bad-exit=0 --output="$reports/%t.json" --error="$reports/%t.log" \
  dsverify check --shard auto --json "$dataset" || true
dsverify merge "$reports"/*.json
srun "$@"
