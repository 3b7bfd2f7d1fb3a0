/* What the operating system says of this machine and of this process's share of it. */
#ifndef LYRE_HOST_CPU_MACHINE_H
#define LYRE_HOST_CPU_MACHINE_H

#include <stddef.h>

typedef struct {
    double cores, bytes; /* infinite where there is no limit */
} lyre_cpu_allowance;

/* The tightest limits of the process's control groups (version 1 or 2) and their ancestors, which
 * containers and SLURM set. `root` comes before /proc and /sys: "" for the real ones. */
lyre_cpu_allowance lyre_cpu_allowance_under(const char *root);

void lyre_cpu_model_name(char *name, size_t size);

#endif
