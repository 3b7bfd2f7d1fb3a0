/* The SVR's operations. No task's share depends on the number of threads, so no result does. */
#include <string.h>

#include "core/svr_operations.h"
#include "host/cpu/cholesky.h"
#include "host/cpu/products.h"
#include "host/cpu/vectors.h"

enum {
    RUN_ROWS = 512, /* the most that are summed in float */
    STRIP_COLUMNS = LYRE_SVR_COLUMN_MULTIPLE
};

static int run_count(const lyre_svr_problem *op) {
    return (op->rows + RUN_ROWS - 1) / RUN_ROWS;
}

/* A task owns a strip of columns. */
CPU_INLINE void find_means(const lyre_svr_problem *op, const cpu_task *task) {
    int first = task->index * STRIP_COLUMNS;
    int count = cpu_min(STRIP_COLUMNS, op->columns - first);
    double sums[STRIP_COLUMNS] = {0};
    for (size_t row = 0; row < (size_t)op->rows; row++) {
        const float *features = op->features + row * op->columns + first;
#pragma omp simd
        for (int i = 0; i < count; i++)
            sums[i] += features[i];
    }
    for (int i = 0; i < STRIP_COLUMNS; i++)
        op->means[first + i] = sums[i] / op->rows;
}
CPU_KERNEL(find_means);

CPU_INLINE void subtract_means(const lyre_svr_problem *op, const cpu_task *task) {
    cpu_range rows = cpu_share(task, op->rows);
    for (size_t row = rows.begin; row < rows.end; row++) {
        const float *features = op->features + row * op->columns;
        float *centred = op->centred + row * op->stride;
#pragma omp simd
        for (int i = 0; i < op->columns; i++)
            centred[i] = (float)(features[i] - op->means[i]);
        memset(centred + op->columns, 0, (op->stride - op->columns) * sizeof(float));
    }
}
CPU_KERNEL(subtract_means);

void lyre_cpu_svr_centre(cpu_state *cpu, const lyre_svr_problem *op) {
    lyre_cpu_run(cpu, &find_means_kernel, op, (cpu_plan){.tasks = op->stride / STRIP_COLUMNS});
    lyre_cpu_run(cpu, &subtract_means_kernel, op, (cpu_plan){.tasks = run_count(op)});
}

/* A task owns a square tile, and has nothing to do above the diagonal. */
CPU_INLINE void gram_tile(const lyre_svr_problem *op, const cpu_task *task) {
    size_t stride = op->stride;
    size_t top = task->index / (stride / STRIP_COLUMNS) * STRIP_COLUMNS;
    size_t left = task->index % (stride / STRIP_COLUMNS) * STRIP_COLUMNS;
    if (left > top)
        return;
    for (int first = 0; first < op->rows; first += RUN_ROWS) {
        const float *run = op->centred + first * stride;
        lyre_cpu_multiply(task, (cpu_product){.m = STRIP_COLUMNS,
                                              .n = STRIP_COLUMNS,
                                              .k = cpu_min(RUN_ROWS, op->rows - first),
                                              .a = cpu_transposed(run + top, stride),
                                              .b = cpu_plain(run + left, stride),
                                              .factor = 1,
                                              .out = task->scratch,
                                              .out_stride = STRIP_COLUMNS});
        for (int i = 0; i < STRIP_COLUMNS; i++) {
            double *line = op->gram + (top + i) * stride + left;
#pragma omp simd
            for (int j = 0; j < STRIP_COLUMNS; j++)
                line[j] += task->scratch[i * STRIP_COLUMNS + j];
        }
    }
}
CPU_KERNEL(gram_tile);

void lyre_cpu_svr_gram(cpu_state *cpu, const lyre_svr_problem *op) {
    int strips = op->stride / STRIP_COLUMNS;
    memset(op->gram, 0, sizeof(double) * op->stride * op->stride);
    cpu_plan plan = {.tasks = strips * strips, .scratch = STRIP_COLUMNS * STRIP_COLUMNS};
    lyre_cpu_run(cpu, &gram_tile_kernel, op, plan);
}

void lyre_cpu_svr_factor(cpu_state *cpu, const lyre_svr_problem *op) {
    cpu->failed = !lyre_cholesky_load(&cpu->failure);
    if (cpu->failed)
        return;
    size_t stride = op->stride;
    memcpy(op->factor, op->gram, sizeof(double) * stride * stride);
    for (size_t i = 0; i < stride * stride; i += stride + 1)
        op->factor[i] = lyre_svr_diagonal(op->settings, op->gram[i]);
    if (!lyre_cholesky_factor(op->factor, op->stride))
        op->factor[0] = NAN;
}

/* A task owns a run of rows. Its sums are X' pull, X' dual, and then the LYRE_SVR_SUMS. */
CPU_INLINE void pass_over_rows(const lyre_svr_problem *op, const cpu_task *task) {
    const lyre_svr_settings settings = *op->settings;
    int stride = op->stride;
    float *pulled = task->sums;
    float *weighted = task->sums + stride;
    float *sums = task->sums + 2 * stride;
    cpu_range rows = cpu_share(task, op->rows);
    for (size_t row = rows.begin; row < rows.end; row++) {
        const float *x = op->centred + row * stride;
        const float *next = row + 1 < rows.end ? x + stride : x;
        float prediction = cpu_dot(x, op->weights, stride) + op->weights[stride];
        float pull =
            lyre_svr_update_row(&settings, op->targets[row], prediction, &op->state[row], sums);
        float dual = op->state[row].dual;
        /* Without the prefetch, memory would stand idle while this row is added. */
        for (int line = 0; line < stride; line += 16) {
            __builtin_prefetch(next + line);
            cpu_add_scaled(pulled + line, x + line, pull, 16);
            cpu_add_scaled(weighted + line, x + line, dual, 16);
        }
    }
}
CPU_KERNEL(pass_over_rows);

/* lyre_cpu_total in double: near the optimum these sums all but cancel. */
static void add_up_tasks(const cpu_state *cpu, int width, double *totals) {
    for (int task = 0; task < cpu->sum_tasks; task++) {
        const float *sums = (const float *)cpu->sums.data + task * cpu->sum_stride;
        for (int i = 0; i < width; i++)
            totals[i] += sums[i];
    }
}

void lyre_cpu_svr_iterate(cpu_state *cpu, const lyre_svr_problem *op) {
    if (op->progress->stopped)
        return;
    int stride = op->stride;
    int width = 2 * stride + LYRE_SVR_SUMS;
    lyre_cpu_run(cpu, &pass_over_rows_kernel, op,
                 (cpu_plan){.tasks = run_count(op), .sums = width});
    if (cpu->failed)
        return;
    double totals[2 * LYRE_SVR_MAX_COLUMNS + LYRE_SVR_SUMS] = {0};
    add_up_tasks(cpu, width, totals);
    double *step = totals;
    const double *weighted = totals + stride;
    const double *sums = totals + 2 * stride;

    double ridge = lyre_svr_ridge(op->settings);
    double weights_squared = 0;
    double duals_squared = 0;
    for (int i = 0; i < stride; i++) {
        weights_squared += (double)op->weights[i] * op->weights[i];
        duals_squared += weighted[i] * weighted[i];
        step[i] -= ridge * op->weights[i];
    }
    lyre_svr_judge(op, sums, weights_squared, duals_squared);
    if (op->progress->stopped)
        return;
    lyre_cholesky_solve(op->factor, stride, step);
    for (int i = 0; i < stride; i++)
        op->weights[i] += (float)step[i];
    op->weights[stride] += (float)(sums[LYRE_SVR_PULLS] / op->rows);
}
