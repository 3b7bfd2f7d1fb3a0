// The text form of the run-time choices among kernels: "attention=mma,graphs=off".
#pragma once

#include <string>

#include "cuda/context.cuh"

namespace lyre {

Variants default_variants(bool hopper);

// Sets the context's variants to the card's defaults, then to those in `text`, which may be NULL.
// A bad name or value fails the context.
void choose_variants(Context &context, const char *text);

// The variants that differ from the card's defaults, each after a comma.
std::string describe_variants(const Context &context);

} // namespace lyre
