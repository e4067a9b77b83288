/* A tensor in a file, whatever its layout. A layout only says where the arrays are; everything reads them alike. */
#pragma once

#include "io/array/rows.h"
#include "io/output/output.h"

typedef enum { TS_COO, TS_CSR, TS_CSC, TS_DENSE } ts_format;

/* The layouts that are written. One that is only read counts as TS_ANNDATA. */
typedef enum { TS_PLAIN, TS_ANNDATA, TS_BINSPARSE } ts_layout;

/* What compute needs to know of a tensor. Holds no pointers. */
typedef struct {
    ts_format format;
    int rank, sparse_dim; /* CSR and CSC have sparse_dim 2, with or without a leading batch axis */
    int64_t shape[TS_MAX_RANK];
    int order[TS_MAX_RANK];          /* the sparse axes by which sorted entries are sorted, most significant first */
    int64_t nnz;                     /* stored entries; for a dense tensor, its elements */
    ts_type value_type;              /* of one scalar */
    ts_type index_type[TS_MAX_RANK]; /* for each axis that has a stored coordinate */
    ts_type pointer_type;            /* CSR and CSC */
    char name[TS_MAX_NAME];          /* "FILE:/path" */
    char index_name[TS_MAX_NAME];    /* for messages about a coordinate */
} ts_tensor_spec;

enum { TS_LARGEST_SCALAR = 16 };

/* How a tensor's arrays differ from one coordinate and one value for each entry. Private to io. */
typedef struct {
    bool stacked;      /* index[0] holds every axis's coordinates, one axis after another */
    bool iso;          /* one value stands for all */
    bool doubly;       /* the first axis in `order` has a coordinate for each run of entries in `runs` */
    bool column_major; /* a dense matrix, stored transposed */
    int64_t per_entry; /* elements of `values` */
    unsigned char iso_value[TS_LARGEST_SCALAR];
} ts_packing;

/* Starts zeroed but for `assumed`, and must not move once it is open. */
typedef struct {
    ts_format assumed; /* TS_CSR or TS_CSC: what a square matrix is if its file does not say */
    ts_tensor_spec spec;
    ts_layout layout;
    const char *origin; /* the layout that was read: "plain", "10x", ... */
    ts_node node;
    bool has_fill; /* the file gives absent entries the value `fill` */
    unsigned char fill[TS_LARGEST_SCALAR];
    ts_packing packing;
    int coalesced; /* 1, 0, or -1 if the file does not say */
    ts_rows rows;  /* CSR and CSC: the compressed axis, over all matrices of a batch */
    ts_rows runs;  /* see ts_packing */
    ts_array values;
    ts_array index[TS_MAX_RANK];
    ts_array pointers;
} ts_tensor;

/* Whether a node is a sparse tensor in a layout that we know, or that or a dense dataset. */
bool ts_is_sparse_tensor(const ts_node *node);
bool ts_is_tensor(const ts_node *node);

/* Whether a node is a BIOM table, which holds its matrix twice. As a tensor it stands for the CSR copy. */
bool ts_is_biom_table(const ts_node *node);

/* Refuses the root of an .h5ad that treeslice wrote if it has lost X, obs or var. Any other node passes. */
ts_status ts_h5ad_check_whole(const ts_node *node, ts_error *error);

/* Opens a tensor and checks everything that needs no pass over its entries. */
ts_status ts_tensor_open(ts_tensor *tensor, const ts_node *node, ts_error *error);
void ts_tensor_close(ts_tensor *tensor);

/* Fails for an entry whose coordinate on an axis lies outside the shape. */
ts_status ts_tensor_refuse_coordinate(const ts_tensor_spec *spec, int axis, int64_t entry, int64_t coordinate,
                                      ts_error *error);

/* "coo", "csr", "csc" or "dense". */
const char *ts_format_name(ts_format format);

static inline bool ts_is_compressed(const ts_tensor_spec *spec)
{
    return spec->format == TS_CSR || spec->format == TS_CSC;
}

/* How many axes an entry has a coordinate on, stored or not. The entries of a dense tensor are its elements. */
static inline int ts_entry_axes(const ts_tensor_spec *spec)
{
    return spec->format == TS_COO ? spec->sparse_dim : spec->rank;
}

/* How many of the last axes have no coordinates: each entry has a value for all of their positions. */
static inline int ts_dense_dim(const ts_tensor_spec *spec)
{
    return ts_is_compressed(spec) ? 0 : spec->rank - spec->sparse_dim;
}

/* The axis of a CSR or CSC tensor that has a stored coordinate. */
static inline int ts_inner_axis(const ts_tensor_spec *spec)
{
    return spec->rank - (spec->format == TS_CSR ? 1 : 2);
}

/* The same tensor's compressed axis. */
static inline int ts_compressed_axis(const ts_tensor_spec *spec)
{
    return spec->rank - (spec->format == TS_CSR ? 2 : 1);
}

/* Fetch the coordinates on one axis, or the values with their dense dimensions, of spans of entries, as parcels for
 * ts_raw_decode. Coordinates exist for COO's sparse axes and for the inner axis of CSR and CSC. Values are opened
 * TS_AS_STORED, and are then of `value_type`. A dense tensor's entries are its elements, in row-major order. Any
 * thread. */
ts_status ts_tensor_gather_index(const ts_tensor *tensor, int axis, const ts_span *entries, int64_t count,
                                 ts_buffer *raw, ts_error *error);
ts_status ts_tensor_gather_values(const ts_tensor *tensor, const ts_span *entries, int64_t count, ts_buffer *raw,
                                  ts_error *error);

/* The most bytes of one array that are inflated together: a chunk, or a band of chunks that lie side by side. 0 if
 * none is compressed. */
int64_t ts_tensor_chunk_bytes(const ts_tensor *tensor);

/* Chooses the layout in which a part of `tensor`, of this `shape`, is written to `output`: `asked` (a ts_layout, or
 * -1), AnnData for an .h5ad, or else its own. AnnData has no COO, so a sorted COO matrix bound for it becomes CSR here:
 * call this before planning. */
ts_status ts_tensor_choose_layout(ts_tensor *tensor, const int64_t *shape, const ts_output *output, int asked,
                                  ts_layout *layout, ts_error *error);

/* A tensor to be written. For a sparse one, `spec.nnz` is an upper bound; `spec.pointer_type` is widened to hold it. It
 * must stay where it is, and its source open, until the job's close step. Binsparse promises entries that are unique
 * and sorted by `spec.order`, which is for the caller to ensure. */
typedef struct {
    ts_tensor_spec spec;
    ts_layout layout;
    int coalesced;
    bool exact;              /* spec.nnz is the count itself, so the arrays need not grow as they are written */
    const ts_tensor *source; /* gives the values' file type and what else is carried over; may be NULL */

    /* The source's position of an index of the target, which picks the names of an .h5ad. Called as the file is
     * committed. If NULL, positions are unchanged. */
    int64_t (*position)(const void *context, int axis, int64_t index);
    const void *context;
} ts_tensor_target;

/* Where compute writes a tensor's parts. Holds no pointers. */
typedef struct {
    int values;
    int index[TS_MAX_RANK];          /* by axis */
    ts_type index_type[TS_MAX_RANK]; /* what compute writes there: int32 or int64 */
    int pointers;                    /* int64 offsets with a ts_rebase, the leading 0 included */
    bool pointers_restart;           /* each matrix of a batch has its own offsets from 0; otherwise they run on */
} ts_tensor_columns;

/* Declares a tensor's datasets and attributes, or refuses one that the layout cannot hold. For a job's open step. */
ts_status ts_tensor_declare(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns,
                            ts_error *error);

/* Declares the attributes that depend on how many entries were written. For a job's finish step. */
ts_status ts_tensor_finish(ts_output *output, const ts_tensor_target *target, const ts_tensor_columns *columns,
                           ts_error *error);

/* Lists, as a string in `list`, what lies beside the source in its file and is not carried over; "" if nothing. */
ts_status ts_tensor_list_dropped(const ts_output *output, const ts_tensor_target *target, ts_buffer *list,
                                 ts_error *error);
