#include "app/cli/parse.h"

#include "core/base/crc32.h"
#include "io/hdf5/manifest.h"

#include <argp.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 64, FIRST_KEY = 256 };

#define CALL(member) offsetof(ts_invocation, member)
#define SETTING(member) CALL(runner.settings.member)

static const ts_option hdf5_output[] = {
    {"output", "OUT", TS_OPTION_TEXT, SETTING(output), "Where to write: FILE, or FILE:/path for a group",
     .required = true, .letter = 'o'},
    {0},
};

static const ts_option other_output[] = {
    {"output", "OUT", TS_OPTION_TEXT, SETTING(output), "Where to write", .required = true, .letter = 'o'},
    {0},
};

static const ts_option writing_options[] = {
    {"force", NULL, TS_OPTION_FLAG, SETTING(force), "Replace an output that exists"},
    {"dry-run", NULL, TS_OPTION_FLAG, SETTING(dry_run), "Check the inputs and print the output's shape and size"},
    {0},
};

static const ts_option job_writing_options[] = {
    {"compress", NULL, TS_OPTION_FLAG, SETTING(compress), "Write gzip chunks, which any HDF5 reads"},
    {"resume", NULL, TS_OPTION_FLAG, SETTING(resume), "Go on from a stopped run's checkpoint, if there is one"},
    {"checkpoint-every", "SECONDS", TS_OPTION_REAL, SETTING(checkpoint_every),
     "The longest time between checkpoints; early ones come sooner", "60", 0, 1000000},
    {0},
};

static const ts_option parts_options[] = {
    {"parts", "N", TS_OPTION_INTEGER, SETTING(parts),
     "Write a folder of N files, each from one rank, which reads as one", .low = 1, .high = TS_MAX_PARTS},
    {0},
};

static const ts_option running_options[] = {
    {"threads", "N", TS_OPTION_INTEGER, CALL(threads), "Threads in each rank (default: the cores it was given)",
     .low = 1, .high = 1024},
    {"alone", NULL, TS_OPTION_FLAG, CALL(alone), "Run as one process, whatever launcher started it"},
    {"quiet", NULL, TS_OPTION_FLAG, CALL(quiet), "Print errors only", .letter = 'q'},
    {"json", NULL, TS_OPTION_FLAG, CALL(json), "Print one JSON object on standard output"},
    {"help", NULL, TS_OPTION_FLAG, CALL(help), "Show this help", .letter = 'h'},
    {0},
};

static const ts_option job_running_options[] = {
    {"batch-size", "BYTES", TS_OPTION_BYTES, SETTING(batch_bytes),
     "Bytes that a batch reads and writes, such as 64K or 8M (default: 2M or as the input needs)", .low = 1,
     .high = TS_GIB},
    {"io", "root|parallel", TS_OPTION_CHOICE, SETTING(io), "Whether the root or every rank reads and writes", "root"},
    {0},
};

/* Every option of one command, as argp wants them. */
typedef struct {
    struct {
        const ts_option *option;
        void *member;
        bool given, own;
        char help[512];
    } entry[MOST_OPTIONS];
    struct argp_option argp[MOST_OPTIONS + 4];
    int count, rows, group;
    uint32_t fingerprint;
    ts_provenance *provenance;
    ts_error *error;
    ts_status status;
} table;

static int key_of(const table *all, int i)
{
    return all->entry[i].option->letter ? all->entry[i].option->letter : FIRST_KEY + i;
}

/* Starts a group of options. One that is all hidden has no heading. */
static void add_heading(table *all, const char *heading)
{
    all->group++;
    if (heading)
        all->argp[all->rows++] = (struct argp_option){.doc = heading, .group = all->group};
}

static void add_options(table *all, const ts_option *options, char *members, int flags)
{
    for (const ts_option *option = options; option && option->name && all->count < MOST_OPTIONS; option++) {
        const int i = all->count++;
        all->entry[i].option = option;
        all->entry[i].member = members + option->offset;
        all->entry[i].own = all->group == 1;
        if (option->fallback)
            snprintf(all->entry[i].help, sizeof all->entry[i].help, "%s (default: %s)", option->help, option->fallback);
        else
            snprintf(all->entry[i].help, sizeof all->entry[i].help, "%s", option->help);
        all->argp[all->rows++] =
            (struct argp_option){option->name, key_of(all, i), option->value, flags, all->entry[i].help, all->group};
    }
}

static table *make_table(const ts_command *command, void *options, ts_invocation *call, ts_error *error)
{
    table *all = ts_allocate(1, sizeof *all, error);
    if (!all)
        return NULL;
    all->error = error;
    add_heading(all, "Options:");
    for (int i = 0; i < TS_MAX_OPTION_GROUPS; i++)
        add_options(all, command->options[i].table, (char *)options + command->options[i].offset, 0);

    /* Help leaves out what a command has no use for, but a script may pass the same flags to every command. */
    const bool prints = command->kind == TS_PRINTS;
    const int unless_it_writes = prints ? OPTION_HIDDEN : 0;
    const int unless_a_job = command->kind == TS_WRITES_HDF5 ? 0 : OPTION_HIDDEN;
    add_heading(all, prints ? NULL : "Output:");
    add_options(all, prints ? NULL : command->kind == TS_WRITES_OTHER ? other_output : hdf5_output, (char *)call, 0);
    add_options(all, writing_options, (char *)call, unless_it_writes);
    add_options(all, job_writing_options, (char *)call, unless_a_job);
    add_options(all, command->has_parts ? parts_options : NULL, (char *)call, 0);
    add_heading(all, "Running:");
    add_options(all, running_options, (char *)call, 0);
    add_options(all, job_running_options, (char *)call, unless_a_job);
    return all;
}

static ts_status explain_word(const table *all, const char *word)
{
    const size_t length = strcspn(word, "=");
    for (int i = 0; i < all->count; i++) {
        const ts_option *option = all->entry[i].option;
        const bool begins = word[1] == '-' && length > 2 && strncmp(word + 2, option->name, length - 2) == 0;
        if ((begins && option->name[length - 2] == '\0') || (length == 2 && word[1] == option->letter))
            return ts_invalid(all->error, "--%s %s", option->name, option->value ? "needs a value" : "takes no value");
        if (begins)
            return ts_invalid(all->error, "unknown option '%s'; did you mean --%s?", word, option->name);
    }
    return ts_invalid(all->error, "unknown option '%s'", word);
}

/* Abbreviations are refused, because a later release's options could make them ambiguous. */
static ts_status take_option(table *all, int i, const char *text, const struct argp_state *parser)
{
    const ts_option *option = all->entry[i].option;
    const char *word = parser->argv[parser->next - (text == parser->argv[parser->next - 1] ? 2 : 1)];
    if (!option->letter && strcspn(word, "=") != strlen(option->name) + 2)
        return explain_word(all, word);
    const bool repeats = option->kind == TS_OPTION_TEXTS || option->kind == TS_OPTION_AXIS_INPUTS;
    if (all->entry[i].given && all->entry[i].own && option->value && !repeats)
        return ts_invalid(all->error, "--%s is given twice", option->name);
    all->entry[i].given = true;
    if (all->entry[i].own && !option->neutral && !(option->fallback && strcmp(text, option->fallback) == 0))
        all->fingerprint += ts_option_fingerprint(option, text);
    if (ts_provenance_add_option(all->provenance, option, text, all->error))
        return TS_FAILED;
    return ts_option_set(option, text, all->entry[i].member, all->error);
}

static error_t on_key(int key, char *text, struct argp_state *parser) /* NOLINT(readability-non-const-parameter) */
{
    table *all = parser->input;
    if (key == ARGP_KEY_ERROR && all->status == TS_OK)
        all->status = explain_word(all, parser->argv[ts_clamp(parser->next - 1, 1, parser->argc - 1)]);
    for (int i = 0; i < all->count; i++)
        if (key == key_of(all, i)) {
            all->status = take_option(all, i, text, parser);
            return all->status == TS_OK ? 0 : EINVAL;
        }
    return ARGP_ERR_UNKNOWN;
}

static ts_status complete(const ts_command *command, const table *all, const ts_invocation *call, ts_error *error)
{
    if (call->input_count < command->min_inputs)
        return ts_invalid(error, "an input is missing: treeslice %s %s", command->name, command->arguments);
    if (call->input_count > command->max_inputs)
        return ts_invalid(error, "unexpected argument '%s': treeslice %s %s", call->inputs[command->max_inputs],
                          command->name, command->arguments);
    for (int i = 0; i < all->count; i++)
        if (!all->entry[i].given && ts_option_leave(all->entry[i].option, all->entry[i].member, error))
            return error->status;
    return TS_OK;
}

ts_status ts_parse(const ts_command *command, int argc, char **argv, void *options, ts_invocation *call,
                   ts_error *error)
{
    table *all = make_table(command, options, call, error);
    if (!all)
        return TS_FAILED;
    all->provenance = &call->provenance;
    int first = argc;
    argp_parse(&(struct argp){all->argp, on_key}, argc, argv, ARGP_SILENT, &first, all);
    call->inputs = (const char *const *)argv + first;
    call->input_count = argc - first;
    call->runner.settings.fingerprint = ts_crc32(all->fingerprint, command->name, (int64_t)strlen(command->name));
    ts_status status = all->status;
    for (int i = 0; i < call->input_count && status == TS_OK; i++)
        status = ts_provenance_add_file(&call->provenance, call->inputs[i], ts_crc32(0, &i, sizeof i), error);
    if (status == TS_OK && !call->help)
        status = complete(command, all, call, error);
    if (status == TS_INVALID)
        ts_error_append(error, " (see treeslice %s --help)", command->name);
    free(all);
    return status;
}

/* argp_help garbles a line whose wrapping meets the end of its buffer. */
static void print_option(const struct argp_option *row)
{
    enum { INDENT = 29, WIDTH = 100 };
    int column = row->key < FIRST_KEY ? printf("  -%c, ", row->key) : printf("      ");
    column += printf("--%s%s%s", row->name, row->arg ? "=" : "", row->arg ? row->arg : "");
    bool wraps = column > INDENT - 2;
    for (const char *word = row->doc; *word; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (wraps || column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < INDENT ? INDENT - column : 1, "", length, word);
        word += length;
        wraps = false;
    }
    putchar('\n');
}

static void print_options(const table *all)
{
    const char *heading = NULL;
    for (const struct argp_option *row = all->argp; row < all->argp + all->rows; row++) {
        if (!row->name) {
            heading = row->doc;
        } else if (!(row->flags & OPTION_HIDDEN)) {
            if (heading)
                printf("\n %s\n", heading);
            heading = NULL;
            print_option(row);
        }
    }
}

ts_status ts_print_help(const ts_command *command, ts_error *error)
{
    ts_invocation call;
    void *options = ts_allocate(1, (int64_t)command->options_bytes, error);
    table *all = options ? make_table(command, options, &call, error) : NULL;
    const ts_status status = all ? TS_OK : TS_FAILED;
    if (all) {
        printf("Usage: treeslice %s %s [OPTION...]\n%s.\n", command->name, command->arguments, command->summary);
        print_options(all);
        puts("\nExample:");
        for (const char *line = command->example; *line;) {
            const size_t length = strcspn(line, "\n");
            printf("  %.*s\n", (int)length, line);
            line += length + (line[length] == '\n');
        }
    }
    free(all);
    free(options);
    return status;
}
