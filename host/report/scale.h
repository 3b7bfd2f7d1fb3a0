/* An axis fitted to its data, with round marks. */
#ifndef LYRE_HOST_REPORT_SCALE_H
#define LYRE_HOST_REPORT_SCALE_H

#include "host/report/charts.h"

typedef struct {
    const lyre_axis *axis;
    double low, high; /* on a logarithmic axis, these and the step are exponents */
    double step;
} lyre_scale;

/* Begin, include every value, then finish with the most gaps between marks that there is room for.
 * With `to_marks`, the axis grows to end on a mark. */
lyre_scale lyre_scale_begin(const lyre_axis *axis);
void lyre_scale_include(lyre_scale *scale, double value);
void lyre_scale_finish(lyre_scale *scale, int gaps, bool to_marks);

/* From 0 at the low end to 100 at the high one. */
double lyre_scale_percent(const lyre_scale *scale, double value);
/* False past the last mark. */
bool lyre_scale_mark(const lyre_scale *scale, int index, double *value);

#endif
