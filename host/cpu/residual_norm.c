/* Bias, dropout, residual and LayerNorm. A task owns a run of rows, and each row stays in the
 * first-level cache through all its passes. */
#include <string.h>

#include "host/cpu/masks.h"
#include "host/cpu/norm.h"

CPU_INLINE void forward_rows(const lyre_residual_norm *op, const cpu_task *task) {
    int hidden = op->hidden;
    cpu_range rows = cpu_share(task, op->rows);
    for (size_t row = rows.begin; row < rows.end; row++) {
        float *branch = (float *)op->branch + row * hidden;
        float *values = op->norm.inverse_deviation ? branch : task->scratch;
        cpu_add(values, branch, op->bias, hidden);
        cpu_drop_hidden(task, op->inputs, op->dropout, op->row_keys, row, values, hidden);
        cpu_add(values, values, (const float *)op->residual + row * hidden, hidden);
        cpu_norm_forward(&op->norm, row, values, (float *)op->out + row * hidden, hidden);
    }
}
CPU_KERNEL(forward_rows);

CPU_INLINE void backward_rows(const lyre_residual_norm *op, const cpu_task *task) {
    int hidden = op->hidden;
    float *d_bias = task->sums + CPU_SUM_BIAS * hidden;
    cpu_range rows = cpu_share(task, op->rows);
    for (size_t row = rows.begin; row < rows.end; row++) {
        float *branch = (float *)op->branch + row * hidden;
        const float *d_out = (const float *)op->d_out + row * hidden;
        cpu_norm_backward(&op->norm, row, branch, d_out, task->sums, hidden);
        if (op->d_residual)
            memcpy((float *)op->d_residual + row * hidden, branch, hidden * sizeof(float));
        cpu_drop_hidden(task, op->inputs, op->dropout, op->row_keys, row, branch, hidden);
        cpu_add(d_bias, d_bias, branch, hidden);
    }
}
CPU_KERNEL(backward_rows);

void lyre_cpu_residual_norm_forward(cpu_state *cpu, const lyre_residual_norm *op) {
    lyre_cpu_run(cpu, &forward_rows_kernel, op, cpu_norm_plan(cpu, op->rows, op->hidden));
}

void lyre_cpu_residual_norm_backward(cpu_state *cpu, const lyre_residual_norm *op) {
    lyre_cpu_run(cpu, &backward_rows_kernel, op, cpu_norm_plan(cpu, op->rows, op->hidden));
    cpu_norm_totals(cpu, &op->norm, op->d_bias, op->hidden, op->accumulate);
}
