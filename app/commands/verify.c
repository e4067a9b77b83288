#include "app/jobs/verify/verify.h"
#include "app/cli/command.h"
#include "app/cli/report.h"
#include "app/cli/shared_options.h"

#include <inttypes.h>
#include <string.h>

#define AT(member) offsetof(ts_verify_options, member)

static int64_t count_of(const json_t *report, const char *key)
{
    return json_integer_value(json_object_get(report, key));
}

static void print_text(const json_t *report, const char *input)
{
    const int64_t checked = count_of(report, "datasets");
    const json_t *objects = json_object_get(report, "objects");
    printf("%s: ok\n", input);
    if (checked == 0)
        printf("  checksums: no dataset has one\n");
    else
        printf("  checksums: %" PRId64 " of %" PRId64 " datasets have one, and all match (%" PRId64 " bytes)\n",
               checked, checked + count_of(report, "datasets_without_crc32"), count_of(report, "bytes"));
    for (size_t i = 0; i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        const char *kind = json_string_value(json_object_get(object, "kind"));
        const char *verdict = "well formed";
        if (strcmp(kind, "samples") == 0)
            verdict = json_is_true(json_object_get(report, "tree")) ? "every rule holds"
                                                                    : "well formed; --tree checks the nodes too";
        printf("  %s: %s, %s\n", json_string_value(json_object_get(object, "path")), kind, verdict);
    }
}

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_verify_options *options = parsed;
    options->input = call->inputs[0];
    if (ts_tree_source_given(&options->tree) && ts_check_tree_flags(&options->tree, NULL, error))
        return TS_INVALID;
    if (ts_run_serial(&call->runner, ts_verify, options, error))
        return error->status;
    const json_t *report = call->runner.report.values; /* NULL but on the root */
    if (report && call->json)
        ts_print_json(report);
    else if (report && !call->quiet)
        print_text(report, options->input);
    return TS_OK;
}

const ts_command ts_verify_command = {
    .name = "verify",
    .arguments = "INPUT [--tree TREE]",
    .summary = "Re-read a file and check its checksums, its structure and the rules of samples",
    .example = "treeslice verify week.h5\ntreeslice verify samples.h5 --tree tree.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .kind = TS_PRINTS,
    .options_bytes = sizeof(ts_verify_options),
    .options = {{ts_tree_flags, AT(tree)}},
    .run = run,
};
