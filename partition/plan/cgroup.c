#include "partition/plan/cgroup.h"

#include "core/base/sizes.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The positive number in one of a file's first two words, or 0: "max" and -1 both mean no limit. */
static int64_t number_in(const char *folder, const char *name, int word)
{
    char path[PATH_MAX + 32];
    char words[2][32] = {""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const int found = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    return word < found ? ts_max(0, strtoll(words[word], NULL, 10)) : 0;
}

static int64_t cores_of(const char *group)
{
    const int64_t quota = ts_max(number_in(group, "cpu.max", 0), number_in(group, "cpu.cfs_quota_us", 0));
    const int64_t period = ts_max(number_in(group, "cpu.max", 1), number_in(group, "cpu.cfs_period_us", 0));
    return quota > 0 && period > 0 ? ts_divide_up(quota, period) : INT64_MAX;
}

static int64_t memory_of(const char *group)
{
    const int64_t bytes = ts_max(number_in(group, "memory.max", 0), number_in(group, "memory.limit_in_bytes", 0));
    return bytes > 0 ? bytes : INT64_MAX;
}

static bool lists(char *controllers, const char *wanted)
{
    for (const char *next; (next = strsep(&controllers, ","));)
        if (strcmp(next, wanted) == 0)
            return true;
    return false;
}

/* A line of /proc/self/cgroup is "ID:CONTROLLERS:/group", with no controllers in version 2. In a container the group
 * may not be under the mount, whose top is then the container's own. */
static int64_t tightest(const char *root, const char *controller, int64_t (*limit_of)(const char *group))
{
    char path[PATH_MAX];
    char line[PATH_MAX / 2];
    int64_t limit = INT64_MAX;
    snprintf(path, sizeof path, "%s/proc/self/cgroup", root);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file)) {
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        const bool unified = group && !*controllers;
        if (!group || (!unified && !lists(controllers, controller)))
            continue;
        group[strcspn(group, "\n")] = '\0';
        const int top = snprintf(path, sizeof path, "%.1024s/sys/fs/cgroup/%s", root, unified ? "" : controller);
        snprintf(path + top, sizeof path - (size_t)top, "%s/", group);
        for (char *slash; (slash = strrchr(path + top, '/'));) {
            *slash = '\0';
            limit = ts_min(limit, limit_of(path));
        }
    }
    if (file)
        fclose(file);
    return limit;
}

int64_t ts_cgroup_cores(const char *root)
{
    return tightest(root, "cpu", cores_of);
}

int64_t ts_cgroup_memory(const char *root)
{
    return tightest(root, "memory", memory_of);
}
