/* Checks attention's dropout without knowing its masks, for kernels that draw their own. */
#ifndef LYRE_TESTS_BACKEND_OWN_MASKS_H
#define LYRE_TESTS_BACKEND_OWN_MASKS_H

#include "host/verify/cases/case.h"

/* Fails unless dropout changes the output without biasing it, and backward uses forward's masks.
 * `shape` has dropout and a backward. */
bool check_own_masks(lyre_device *device, const lyre_shape *shape, lyre_error *error);

#endif
