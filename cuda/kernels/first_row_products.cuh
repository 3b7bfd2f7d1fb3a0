// The three products of first-row attention, each one pass over [rows, hidden]. A song's heads are
// the 16 rows of an mma, so memory bounds them all.
// `vectors` are [songs, heads, hidden], and scores and coefficients [heads, rows] floats.
#pragma once

#include "cuda/context.cuh"

namespace lyre {

// Read as max(value, least) * scale. With least = 0 that is dropout, for values whose sign says
// whether they were dropped.
struct Coefficients {
    const float *values;
    float least, scale;
};

struct Combination {
    Coefficients coefficients;
    const void *vectors;
};

// scores[head, row] = x[row] . vectors[song, head]
void score_rows(Context &context, const lyre_first_row_attention &op, const void *vectors,
                float *scores);

// vectors[song, head] = the sum over the song's rows of coefficients[head, row] x[row]
void pool_rows(Context &context, const lyre_first_row_attention &op, Coefficients coefficients,
               void *vectors);

// d_x[row] = the sum over both combinations and all heads of
// coefficients[head, row] vectors[song, head], and zero in filler rows
void spread_over_rows(Context &context, const lyre_first_row_attention &op, Combination first,
                      Combination second);

} // namespace lyre
