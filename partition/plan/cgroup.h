/* A container or a batch job may see all of its host, and be allowed only a part. Limits are read from cgroups of
 * version 1 and 2, and the tightest one between the process's own group and the top counts. */
#pragma once

#include <stdint.h>

/* `root` is where /proc and /sys are found: "" but in tests. Each returns INT64_MAX if there is no limit. */
int64_t ts_cgroup_cores(const char *root);
int64_t ts_cgroup_memory(const char *root);
