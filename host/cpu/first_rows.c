/* Moves each song's first row out of the packed matrix and back: too little work for threads. */
#include <string.h>

#include "host/cpu/vectors.h"

void lyre_cpu_gather_first_rows(cpu_state *cpu, const lyre_first_rows *op) {
    (void)cpu;
    size_t hidden = op->hidden;
    for (int song = 0; song < op->batch.songs; song++) {
        const float *row = (float *)op->all + op->batch.offsets[song] * hidden;
        memcpy((float *)op->firsts + song * hidden, row, hidden * sizeof(float));
    }
}

void lyre_cpu_scatter_first_rows(cpu_state *cpu, const lyre_first_rows *op) {
    (void)cpu;
    size_t hidden = op->hidden;
    for (int song = 0; song < op->batch.songs; song++) {
        float *row = (float *)op->all + op->batch.offsets[song] * hidden;
        cpu_add(row, row, (float *)op->firsts + song * hidden, op->hidden);
    }
}
