#!/usr/bin/env bash
# Copies a dataset to each node's own disk, checks every copy, and trains.
# usage: sbatch --nodes=N each-node.sbatch SOURCE LOCAL_COPY COMMAND...
#SBATCH --ntasks-per-node=1
set -euo pipefail
source=$1 copy=$2
shift 2

srun cp -RT "$source" "$copy"
# --direct reads the disk, and not the memory that cp has just filled. One bad node stops the job.
srun dsverify check --direct "$copy"
srun "$@"
