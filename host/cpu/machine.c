#include "host/cpu/machine.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The file's number at `index`. Infinite where it is missing, "max" or -1, which all mean no limit.
 */
static double read_limit(const char *folder, const char *name, int index) {
    char text[64] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return INFINITY;
    char *at = fgets(text, sizeof text, file);
    (void)fclose(file);
    double value = 0;
    for (int i = 0; at && i <= index; i++)
        value = strtod(at, &at);
    return value > 0 ? value : INFINITY;
}

static double cores_from(double quota, double period) {
    return isfinite(period) ? quota / period : INFINITY;
}

/* The two versions' file names differ, so every folder can be asked for both. */
static void tighten(lyre_cpu_allowance *allowance, const char *folder) {
    double cores_v2 =
        cores_from(read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.max", 1));
    double cores_v1 = cores_from(read_limit(folder, "cpu.cfs_quota_us", 0),
                                 read_limit(folder, "cpu.cfs_period_us", 0));
    double bytes_v2 = read_limit(folder, "memory.max", 0);
    double bytes_v1 = read_limit(folder, "memory.limit_in_bytes", 0);
    allowance->cores = fmin(allowance->cores, fmin(cores_v1, cores_v2));
    allowance->bytes = fmin(allowance->bytes, fmin(bytes_v1, bytes_v2));
}

/* `line` is "number:controllers:/group", with no controllers in version 2. Walking up to the mount
 * also serves a container, which sees its own group there whatever the line calls it. */
static void tighten_by_group(lyre_cpu_allowance *allowance, const char *root, char *line) {
    (void)strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    while (group) {
        char folder[PATH_MAX];
        int length =
            snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
        if (length < (int)sizeof folder)
            tighten(allowance, folder);
        char *slash = strrchr(group, '/');
        if (!slash)
            return;
        *slash = '\0';
    }
}

lyre_cpu_allowance lyre_cpu_allowance_under(const char *root) {
    lyre_cpu_allowance allowance = {INFINITY, INFINITY};
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return allowance;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups))
        tighten_by_group(&allowance, root, line);
    (void)fclose(groups);
    return allowance;
}

void lyre_cpu_model_name(char *name, size_t size) {
    char model[128] = "CPU"; /* Arm kernels give no name */
    FILE *file = open_in("/proc", "cpuinfo");
    if (file) {
        char line[256];
        bool found = false;
        while (!found && fgets(line, sizeof line, file))
            found = sscanf(line, "model name : %127[^\n]", model) == 1;
        (void)fclose(file);
    }
    (void)snprintf(name, size, "%s", model);
}
