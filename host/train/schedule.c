#include "host/train/schedule.h"

#include <math.h>

lyre_schedule lyre_schedule_of(const lyre_train_settings *settings, int64_t steps) {
    int64_t warmup = settings->warmup_steps ? settings->warmup_steps
                                            : (int64_t)ceil((double)steps * settings->warmup_share);
    return (lyre_schedule){settings->schedule, settings->learning_rate, warmup, steps};
}

double lyre_schedule_rate(const lyre_schedule *schedule, int64_t step) {
    if (step < schedule->warmup)
        return schedule->peak * (double)step / (double)schedule->warmup;
    if (schedule->shape == LYRE_CONSTANT)
        return schedule->peak;
    double progress =
        (double)(step - schedule->warmup) / fmax(1, (double)(schedule->steps - schedule->warmup));
    return schedule->peak *
           (schedule->shape == LYRE_COSINE ? 0.5 * (1 + cos(M_PI * progress)) : 1 - progress);
}
