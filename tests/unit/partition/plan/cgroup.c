#include "partition/plan/cgroup.h"
#include "check.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static void put(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", ts_test_path(root), name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    CU_ASSERT_FATAL(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

TS_TEST(cgroup, the_tightest_of_nested_limits_counts)
{
    put("v2", "proc/self/cgroup", "0::/slurm/job/step\n");
    CU_ASSERT_EQUAL(ts_cgroup_cores(ts_test_path("v2")), INT64_MAX);
    put("v2", "sys/fs/cgroup/slurm/cpu.max", "800000 100000\n");
    put("v2", "sys/fs/cgroup/slurm/job/cpu.max", "250000 100000\n");
    put("v2", "sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
    put("v2", "sys/fs/cgroup/slurm/memory.max", "1048576\n");
    put("v2", "sys/fs/cgroup/slurm/job/memory.max", "max\n");
    CU_ASSERT_EQUAL(ts_cgroup_cores(ts_test_path("v2")), 3);
    CU_ASSERT_EQUAL(ts_cgroup_memory(ts_test_path("v2")), 1048576);
}

TS_TEST(cgroup, version_1_in_a_container_that_sees_its_own_group_as_the_top)
{
    put("v1", "proc/self/cgroup", "7:cpuset:/other\n4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n0::/\n");
    put("v1", "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("v1", "sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    CU_ASSERT_EQUAL(ts_cgroup_cores(ts_test_path("v1")), INT64_MAX);
    put("v1", "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n");
    put("v1", "sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
    CU_ASSERT_EQUAL(ts_cgroup_cores(ts_test_path("v1")), 2);
    CU_ASSERT_EQUAL(ts_cgroup_memory(ts_test_path("v1")), 4096);
}
