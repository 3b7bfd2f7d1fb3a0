#include "host/cpu/products.h"

#include <dnnl.h>

enum { TILE_GRAIN = 16 }; /* floats in a cache line, so that no two threads write to one */

void lyre_cpu_multiply(const cpu_task *task, cpu_product product) {
    if (product.m == 0 || product.n == 0)
        return;
    dnnl_status_t status =
        dnnl_sgemm(product.a.transposed ? 'T' : 'N', product.b.transposed ? 'T' : 'N', product.m,
                   product.n, product.k, product.factor, product.a.data,
                   (dnnl_dim_t)product.a.stride, product.b.data, (dnnl_dim_t)product.b.stride,
                   product.add ? 1 : 0, product.out, (dnnl_dim_t)product.out_stride);
    if (status != dnnl_success)
        *task->status = (int)status;
}

cpu_tile lyre_cpu_tile(int m, int n, int index, int count) {
    /* A tile reads k times its height plus its width, so the squarest grid reads least. */
    int down = 1;
    for (int tried = 2; tried <= count; tried++) {
        if (count % tried == 0 && m / tried + n / (count / tried) < m / down + n / (count / down))
            down = tried;
    }
    int across = count / down;
    cpu_range rows = cpu_part(m, 1, index / across, down);
    cpu_range columns = cpu_part(n, TILE_GRAIN, index % across, across);
    return (cpu_tile){rows.begin, columns.begin, (int)(rows.end - rows.begin),
                      (int)(columns.end - columns.begin)};
}
