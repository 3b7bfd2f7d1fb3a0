/* Runs one scenario on a device and judges every tensor against the reference. */
#ifndef LYRE_TESTS_BACKEND_CHECK_H
#define LYRE_TESTS_BACKEND_CHECK_H

#include "host/verify/cases/values.h"
#include "tests/backend/scenarios.h"

/* The reference's answers to the last scenario, kept for the next variant. Start from zero. */
typedef struct {
    const scenario *subject;
    float dropout;
    lyre_values first;
    lyre_values after[LYRE_PASS_COUNT];
    lyre_distance limits[LYRE_PASS_COUNT][LYRE_MAX_TENSORS];
} answers;

void answers_free(answers *kept);

/* Prints a line for each fault and, if `verbose`, for each tensor. */
bool check_scenario(lyre_device *device, const scenario *s, answers *kept, bool verbose);

#endif
