#!/usr/bin/env bash
# A job array in which task N draws epoch N into FOLDER/epoch-N.h5 or, with PARTS, into a folder FOLDER/epoch-N of that
# many files. Arguments are passed on to treeslice.
#
#     INPUT=clicks.h5 TREE=tree.h5 NEGATIVES=4 FOLDER=samples sbatch --array=0-9 epochs.sbatch --seed 1
#
#SBATCH --job-name=treeslice-epochs --nodes=1 --array=0-3
#SBATCH --ntasks-per-node=2 --cpus-per-task=8 --time=1:00:00
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append
set -euo pipefail

epoch=${SLURM_ARRAY_TASK_ID:?submit this as a job array}

output=(-o "${FOLDER:?}/epoch-$epoch.h5")
if [[ -n ${PARTS-} ]]; then
    output=(-o "$FOLDER/epoch-$epoch" --parts "$PARTS")
fi

mkdir -p -- "$FOLDER"
exec treeslice-slurm sample "${INPUT:?}" --tree "${TREE:?}" --negatives "${NEGATIVES:?}" \
    --epoch "$epoch" "${output[@]}" "$@"
