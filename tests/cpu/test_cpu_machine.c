/* Control-group limits, read from made-up /proc and /sys trees. */
#include <math.h>

#include "host/cpu/machine.h"
#include "tests/support/support.h"

static void assert_allowance(const lyre_path *root, double cores, double bytes) {
    lyre_cpu_allowance allowance = lyre_cpu_allowance_under(root->text);
    assert_true(allowance.cores == cores);
    assert_true(allowance.bytes == bytes);
}

static void no_groups_mean_no_limits(void **state) {
    (void)state;
    lyre_path root = test_folder();
    assert_allowance(&root, INFINITY, INFINITY);
    test_write(root.text, "proc/self/cgroup", "0::/\nnonsense\n");
    test_write(root.text, "sys/fs/cgroup/cpu.max", "max 100000\n");
    test_write(root.text, "sys/fs/cgroup/memory.max", "max\n");
    assert_allowance(&root, INFINITY, INFINITY);
}

static void version_2_takes_the_tightest_ancestor(void **state) {
    (void)state;
    lyre_path root = test_folder();
    test_write(root.text, "proc/self/cgroup", "0::/job/step/task\n");
    test_write(root.text, "sys/fs/cgroup/job/memory.max", "4294967296\n");
    test_write(root.text, "sys/fs/cgroup/job/cpu.max", "800000 100000\n");
    test_write(root.text, "sys/fs/cgroup/job/step/cpu.max", "125000 50000\n");
    test_write(root.text, "sys/fs/cgroup/job/step/task/memory.max", "8589934592\n");
    test_write(root.text, "sys/fs/cgroup/job/other/cpu.max", "100000 100000\n");
    assert_allowance(&root, 2.5, 4294967296.0);
}

static void version_1_in_a_container_sees_its_group_at_the_mount(void **state) {
    (void)state;
    lyre_path root = test_folder();
    test_write(root.text, "proc/self/cgroup",
               "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n");
    test_write(root.text, "sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
    test_write(root.text, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    test_write(root.text, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_allowance(&root, INFINITY, 1073741824.0);
    test_write(root.text, "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
    assert_allowance(&root, 2, 1073741824.0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_groups_mean_no_limits),
        cmocka_unit_test(version_2_takes_the_tightest_ancestor),
        cmocka_unit_test(version_1_in_a_container_sees_its_group_at_the_mount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
