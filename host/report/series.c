#include "host/report/series.h"

#include <math.h>

double lyre_series_span(double width) {
    return fmax(1, ceil(width / (LYRE_MAX_POINTS - 2)));
}

void lyre_series_add(lyre_series *series, lyre_point point) {
    lyre_point *last = &series->points[series->count > 0 ? series->count - 1 : 0];
    if (series->count == 0 || (series->count < LYRE_MAX_POINTS &&
                               floor(point.x / series->span) != floor(last->x / series->span))) {
        series->points[series->count++] = point;
        return;
    }
    last->weight += point.weight;
    last->x += (point.x - last->x) * point.weight / last->weight;
    last->y += (point.y - last->y) * point.weight / last->weight;
}

void lyre_series_drop_lighter_than(lyre_series *series, double weight) {
    int kept = 0;
    for (int i = 0; i < series->count; i++)
        if (series->points[i].weight >= weight)
            series->points[kept++] = series->points[i];
    series->count = kept;
}
