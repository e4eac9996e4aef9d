#!/usr/bin/env bash
# Checks once, before any rank starts: slow work on rank 0 would run into NCCL's ten-minute timeout.
# usage: torchrun.sh DATASET RANKS SCRIPT [ARG]...
set -euo pipefail
dataset=$1 ranks=$2
shift 2

exec dsverify run "$dataset" -- torchrun --standalone --nproc-per-node="$ranks" "$@"
