/* The points of one line in a chart. Neighbours are averaged, so that any number of them fit. */
#ifndef LYRE_HOST_REPORT_SERIES_H
#define LYRE_HOST_REPORT_SERIES_H

enum { LYRE_MAX_POINTS = 400 };

typedef struct {
    double x, y, weight;
} lyre_point;

/* Starts with only its name and span set. */
typedef struct {
    const char *name;
    double span; /* points in one such stretch of x become one */
    int count;
    lyre_point points[LYRE_MAX_POINTS];
} lyre_series;

/* The least whole span with which `width` of x fits. */
double lyre_series_span(double width);
/* x never falls from one call to the next. */
void lyre_series_add(lyre_series *series, lyre_point point);
void lyre_series_drop_lighter_than(lyre_series *series, double weight);

#endif
