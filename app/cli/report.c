#include "app/cli/report.h"

#include <ctype.h>

ts_error ts_spell_flags(const char *message)
{
    ts_error spelt;
    ts_error_set(&spelt, TS_OK, "%s", message);
    ts_error_spell(&spelt, "--", '-');
    return spelt;
}

void ts_print_message(const char *label, const char *text)
{
    ts_error safe = ts_spell_flags(text);
    for (char *at = safe.message; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\n' && *at != '\t')
            *at = '?';
    fprintf(stderr, "treeslice: %s%s\n", label, safe.message);
}

void ts_print_json(const json_t *object)
{
    json_dumpf(object, stdout, 0);
    putchar('\n');
}

void ts_print_run(const ts_runner *runner)
{
    const ts_timings *timings = &runner->timings;
    json_t *object =
        json_pack("{sisisssIsIs{sfsfsfsf}}", "ranks", runner->comm->ranks, "threads", runner->comm->threads, "isa",
                  ts_isa_name(runner->settings.isa), "batches", (json_int_t)runner->batches, "resumed_batches",
                  (json_int_t)runner->resumed_batches, "seconds", "read", timings->read, "compute", timings->compute,
                  "write", timings->write, "total", ts_seconds() - runner->started);
    json_object_update(object, runner->report.values);
    json_dumpf(object, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(object);
}
