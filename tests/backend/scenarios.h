/* The shapes at which the back-end test runs each operation. */
#ifndef LYRE_TESTS_BACKEND_SCENARIOS_H
#define LYRE_TESTS_BACKEND_SCENARIOS_H

#include "host/verify/cases/case.h"

typedef struct {
    const lyre_operation *operation;
    const char *label;
    lyre_shape shape; /* `lengths` ends with 0; scenario_shape works out what is left at 0 */
} scenario;

/* Small ones suit the emulator and compute-sanitizer. Large ones fill a GPU several times over. */
extern const scenario small_scenarios[], large_scenarios[];
extern const int small_scenario_count, large_scenario_count;

lyre_shape scenario_shape(const scenario *s, const lyre_device *device);

#endif
