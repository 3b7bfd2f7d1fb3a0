/* Column sums. A task owns a run of rows. */
#include "host/cpu/vectors.h"

CPU_INLINE void sum_rows(const lyre_bias_gradient *op, const cpu_task *task) {
    cpu_range rows = cpu_share(task, op->rows);
    for (size_t row = rows.begin; row < rows.end; row++)
        cpu_add(task->sums, task->sums, (const float *)op->d_out + row * op->width, op->width);
}
CPU_KERNEL(sum_rows);

void lyre_cpu_bias_gradient(cpu_state *cpu, const lyre_bias_gradient *op) {
    cpu_plan plan = {.tasks = cpu_tasks_for(cpu, (size_t)op->rows * op->width), .sums = op->width};
    lyre_cpu_run(cpu, &sum_rows_kernel, op, plan);
    lyre_cpu_total(cpu, 0, op->width, op->d_bias, op->accumulate);
}
