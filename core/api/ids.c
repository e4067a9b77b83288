/* The public check that two objects mean the same by their numbers. */
#include "core/api/events.h"

#include <inttypes.h>
#include <string.h>

_Static_assert(TREESLICE_MAX_NUMBERING == 2 * TS_MAX_NUMBERING_STEPS, "the public limit is core's");

typedef struct {
    const treeslice_ids *given;
    ts_numbering numbering;
    ts_names names; /* only once they are needed */
} side;

static ts_status load_names(side *own, ts_error *error)
{
    const treeslice_ids *ids = own->given;
    if (!ids->names || own->names.count > 0)
        return TS_OK;
    const char *text = ids->names, *end = text + ids->names_size;
    for (int64_t i = 0; i < ids->count; i++) {
        const int64_t length = (int64_t)strnlen(text, (size_t)(end - text)), number = ids->ids ? ids->ids[i] : i + 1;
        if (text + length == end)
            return ts_fail(error, "there are %" PRId64 " names for %" PRId64 " ids", i, ids->count);
        if (ts_api_check_range("the number of a text id", number, 0, INT64_MAX, error) ||
            ts_names_add(&own->names, number, text, length, error))
            return error->status;
        text += length + 1;
    }
    return TS_OK;
}

/* Files of format 1 have names, but no numbering. */
static ts_status load_numbering(side *own, ts_error *error)
{
    const treeslice_ids *ids = own->given;
    const int count = (int)ts_clamp(ids->numbering_count, -1, TREESLICE_MAX_NUMBERING + 1);
    if (ts_numbering_set(&own->numbering, ids->numbering, count, error))
        return ts_error_at(error, "numbering");
    if (count > 0)
        return TS_OK;
    if (load_names(own, error))
        return error->status;
    ts_numbering_extend_names(&own->numbering, &own->names);
    return TS_OK;
}

ts_status ts_api_numbering(ts_numbering *numbering, const treeslice_ids *ids, ts_error *error)
{
    side own = {ids};
    const ts_status status = load_numbering(&own, error);
    *numbering = own.numbering;
    ts_names_free(&own.names);
    return status;
}

treeslice_status treeslice_ids_match(const treeslice_ids *first, const treeslice_ids *second, int64_t *numbering,
                                     int64_t *count, treeslice_error *error)
{
    ts_error cause;
    side a = {first}, b = {second};
    const bool failed =
        load_numbering(&a, &cause) || load_numbering(&b, &cause) ||
        (ts_numbering_needs_names(&a.numbering, &b.numbering) && (load_names(&a, &cause) || load_names(&b, &cause))) ||
        ts_numbering_join(&a.numbering, &a.names, &b.numbering, &b.names, &cause);
    if (!failed && numbering) {
        *count = (int64_t)2 * a.numbering.steps;
        memcpy(numbering, a.numbering.values, (size_t)*count * sizeof *numbering);
    }
    ts_names_free(&a.names);
    ts_names_free(&b.names);
    return ts_api_finish(failed, &cause, error);
}
