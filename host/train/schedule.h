/* The learning rate of each step, as transformers' get_scheduler gives it. */
#ifndef LYRE_HOST_TRAIN_SCHEDULE_H
#define LYRE_HOST_TRAIN_SCHEDULE_H

#include <stdint.h>

#include "host/train/config.h"

typedef enum { LYRE_LINEAR, LYRE_COSINE, LYRE_CONSTANT } lyre_schedule_shape;

typedef struct {
    lyre_schedule_shape shape;
    double peak;
    int64_t warmup, steps;
} lyre_schedule;

lyre_schedule lyre_schedule_of(const lyre_train_settings *settings, int64_t steps);
/* `step` counts from 0, so a warm-up's first step has the rate 0. */
double lyre_schedule_rate(const lyre_schedule *schedule, int64_t step);

#endif
