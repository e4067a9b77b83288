#!/usr/bin/env bash
# Slices a tensor on several nodes. With PARTS, OUTPUT is a folder of that many files, which the ranks write side by
# side. Arguments are passed on to treeslice.
#
#     INPUT=clicks.h5 SELECT=':,0:7,:' OUTPUT=week PARTS=64 sbatch slice.sbatch
#
#SBATCH --job-name=treeslice-slice --nodes=2
#SBATCH --ntasks-per-node=2 --cpus-per-task=8 --time=1:00:00
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append
set -euo pipefail

exec treeslice-slurm slice "${INPUT:?}" --select "${SELECT:?}" -o "${OUTPUT:?}" ${PARTS:+--parts "$PARTS"} "$@"
