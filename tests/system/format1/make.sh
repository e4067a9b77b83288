#!/usr/bin/env bash
# Made the files in this folder, with the treeslice of commit 0cb2f4c on PATH. They are what users have stored, so never
# make them again with a later program. test_format1.py repeats each line after "Results" on the stored files.
set -euo pipefail
cd "$(dirname "$0")"

treeslice generate tensor --shape 6,4,12 --nnz 40 --seed 1 -o coo.h5
treeslice generate tensor --shape 6,12,2 --nnz 20 --dense-dim 1 --dtype int64 --seed 1 -o hybrid.h5
treeslice generate tensor --shape 8,12 --nnz 30 --format csr --seed 1 -o csr.h5
treeslice generate tensor --shape 8,12 --nnz 30 --format csc --seed 1 -o csc.h5
treeslice generate tensor --shape 2,4,12 --nnz 30 --format csr --seed 1 -o batched.h5
treeslice generate tensor --shape 5,4 --format dense --seed 1 -o dense.h5
treeslice generate tree --items 12 --skew 1 --scattered --seed 1 -o tree.h5
treeslice generate items --count 20 --items 12 --seed 1 -o items.h5
treeslice generate bags --bags 6 --rows 12 --average-length 3 --seed 1 -o bags.h5
treeslice generate table --rows 12 --dim 4 --seed 1 -o table.h5
treeslice generate table --rows 12 --dim 4 --bits 16 --seed 1 -o table16.h5
treeslice generate mapping --rows 12 --sparsity 0.3 --seed 1 -o mapping.h5
treeslice generate log --rows 60 --users 6 --items 12 --categories 3 --days 3 --seed 1 -o log.csv
sed -E 's/^([0-9]+),([0-9]+),/u\1,i\2,c/' log.csv >text_log.csv
python - <<'END'
import h5py

with h5py.File("nested.h5", "w") as file:
    file.update(values=range(9), offsets_0=[0, 2, 3], offsets_1=[0, 2, 5, 9])
END

# Results
treeslice slice coo.h5 --select 1:5,:,::2 --compress -o coo_gzip.h5
treeslice slice coo.h5 --layout binsparse -o coo_binsparse.h5
treeslice slice csr.h5 --compress -o csr_gzip.h5
treeslice slice csr_gzip.h5 --layout binsparse -o csr_binsparse.h5
treeslice slice csr_binsparse.h5 --compress -o csr_binsparse_gzip.h5
treeslice slice csc.h5 --layout anndata -o csc_anndata.h5
treeslice slice csr_binsparse_gzip.h5 --select 1: -o cells.h5ad
treeslice slice cells.h5ad --select :,2: --compress -o cells_gzip.h5ad
treeslice slice cells_gzip.h5ad --layout plain -o from_cells.h5
treeslice slice csc_anndata.h5 --layout plain -o in_group.h5:/a/b
treeslice slice hybrid.h5 --select 1: -o hybrid_slice.h5
treeslice slice batched.h5 --select :,1:,:8 -o batched_slice.h5
treeslice slice dense.h5 --select 1:4 --compress -o dense_gzip.h5
treeslice lod convert nested.h5 --to lengths -o ragged_lengths.h5
treeslice lod convert ragged_lengths.h5 --to absolute --compress -o ragged_absolute.h5
treeslice lod append ragged_absolute.h5 ragged_lengths.h5 --to offsets -o ragged.h5
treeslice sample items.h5 --tree tree.h5 --negatives 2 --seed 0 -o samples.h5
treeslice sample coo_binsparse.h5 --tree tree.h5 --negatives 2 --seed 7 --epoch 3 --weighted -o samples_weighted.h5
treeslice sample ragged.h5 --tree tree.h5 --negatives 1 --seed 1 --compact --compress -o samples_compact.h5
treeslice table quantize table.h5 --bits 8 -o table8.h5
treeslice table quantize table.h5 --bits 4 -o table4.h5
treeslice table quantize table.h5 --bits 2 -o table2.h5
treeslice table prune table4.h5 --mapping mapping.h5 -o pruned.h5
treeslice pool bags.h5 --table pruned.h5 --mode mean -o pooled.h5
treeslice pool ragged.h5 --table table16.h5 -o pooled_ragged.h5
treeslice pool from_cells.h5 --table table8.h5 -o pooled_matrix.h5
treeslice import log.csv --user 1 --item 2 --category 3 --time 5 -o events.h5
treeslice import text_log.csv --user 1 --item 2 --category 3 --time 5 -o text_events.h5
treeslice import text_log.csv --user 1 --item 2 --time 5 --where 4=pv --ids-from text_events.h5 -o later_events.h5
treeslice import log.csv --user 1 --item 2 --counts -o counts.h5
treeslice import log.csv --user 1 --item 2 --time 5 --counts --bucket 1d -o daily_counts.h5
treeslice windows events.h5 --history 3 --test-users 2 --seed 1 --test-output test_users.h5 -o examples.h5
treeslice windows text_events.h5 --history 3 --compress -o text_examples.h5
treeslice tree build events.h5 --method category -o category_tree.h5
treeslice tree build text_events.h5 --method category --branch 3 -o text_tree.h5
treeslice tree build table.h5 --method kmeans -o kmeans_tree.h5
treeslice tree export kmeans_tree.h5 --format paddle -o paddle
treeslice tree export category_tree.h5 --format paddle-pb -o paddle.pb
treeslice tree export category_tree.h5 --format xdl-pb -o xdl.pb
treeslice tree import paddle -o from_paddle.h5
treeslice tree import paddle.pb -o from_paddle_pb.h5
treeslice tree import xdl.pb -o from_xdl_pb.h5
treeslice sample counts.h5 --tree category_tree.h5 --negatives 1 --seed 1 --compact -o samples_counts.h5
treeslice sample daily_counts.h5 --item-axis 1 --tree paddle.pb --negatives 1 --seed 1 --compact -o samples_daily.h5
treeslice sample text_examples.h5:/target --tree text_tree.h5 --negatives 1 --seed 1 --compact -o samples_text.h5
treeslice tree map examples.h5:/history --tree category_tree.h5 --layer 2 -o ancestors.h5
treeslice tree children ancestors.h5 --tree category_tree.h5 -o children.h5
treeslice slice dense.h5 --select :2 -o queries.h5
treeslice retrieve queries.h5 --tree kmeans_tree.h5 --top 3 --truth test_users.h5 -o found.h5
