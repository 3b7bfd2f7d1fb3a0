// The launchers of the SVR's operations, which core/svr_operations.h defines.
#pragma once

#include "cuda/context.cuh"

extern "C" {
#include "core/svr_operations.h"
}

namespace lyre {

void svr_centre(Context &context, const lyre_svr_problem &op);
void svr_gram(Context &context, const lyre_svr_problem &op);
// Leaves the whole inverse in op.factor.
void svr_factor(Context &context, const lyre_svr_problem &op);
void svr_iterate(Context &context, const lyre_svr_problem &op);

} // namespace lyre
