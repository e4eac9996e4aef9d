#!/usr/bin/env bash
# Divides the check of a dataset on shared storage among the tasks, and trains. Submit it from a shared folder.
# usage: sbatch --ntasks=N sharded.sbatch DATASET COMMAND...
set -euo pipefail
dataset=$1
shift

reports=dsverify-$SLURM_JOB_ID
mkdir -p "$reports"
# The verdict is merge's: it names the damage, and refuses if a task died.
srun --kill-on-bad-exit=0 --output="$reports/%t.json" --error="$reports/%t.log" \
  dsverify check --shard auto --json "$dataset" || true
dsverify merge "$reports"/*.json
srun "$@"
