#!/usr/bin/env bash
# Draws one epoch's samples on several nodes. With PARTS, OUTPUT is a folder of that many files, which the ranks write
# side by side. Arguments are passed on to treeslice.
#
#     INPUT=clicks.h5 TREE=tree.h5 NEGATIVES=4 OUTPUT=samples PARTS=64 sbatch sample.sbatch --seed 1
#
#SBATCH --job-name=treeslice-sample --nodes=2
#SBATCH --ntasks-per-node=2 --cpus-per-task=8 --time=1:00:00
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append
set -euo pipefail

exec treeslice-slurm sample "${INPUT:?}" --tree "${TREE:?}" --negatives "${NEGATIVES:?}" -o "${OUTPUT:?}" \
    ${PARTS:+--parts "$PARTS"} "$@"
