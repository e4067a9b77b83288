#!/usr/bin/env bash
# A job array that draws one epoch in PIECES parts of the input's first axis, which is ROWS long. Task N writes
# FOLDER/piece-N.h5; together the pieces hold the rows of a single run. Arguments are passed on to treeslice.
#
#     export INPUT=clicks.h5 TREE=tree.h5 NEGATIVES=4 FOLDER=samples
#     ROWS=1000000 PIECES=16 sbatch --array=0-15 pieces.sbatch --seed 1
#
#SBATCH --job-name=treeslice-pieces --nodes=1
#SBATCH --ntasks-per-node=2 --cpus-per-task=8 --time=1:00:00
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append
set -euo pipefail

# PIECES is not taken from the array's size, so that one failed piece can be submitted again alone.
piece=${SLURM_ARRAY_TASK_ID:?submit this as a job array, with --array=0-N where N is PIECES - 1}
if [[ ! ${ROWS:?} =~ ^[1-9][0-9]*$ || ! ${PIECES:?} =~ ^[1-9][0-9]*$ ]] || ((piece >= PIECES)); then
    echo "pieces.sbatch: there is no piece $piece of ROWS=$ROWS in PIECES=$PIECES" >&2
    exit 2
fi

# The last piece is open-ended, so too small a ROWS loses nothing.
first=$((ROWS * piece / PIECES))
end=
if ((piece + 1 < PIECES)); then
    end=$((ROWS * (piece + 1) / PIECES))
fi

mkdir -p -- "${FOLDER:?}"
exec treeslice-slurm sample "${INPUT:?}" --tree "${TREE:?}" --negatives "${NEGATIVES:?}" \
    --select "$first:$end" -o "$FOLDER/piece-$piece.h5" "$@"
