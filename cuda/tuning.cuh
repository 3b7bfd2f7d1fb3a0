// Choosing a product's algorithm by timing, and keeping the choices as text.
#pragma once

#include <map>
#include <string>

#include "cuda/product_plan.cuh"

namespace lyre {

using Choices = std::map<std::string, cublasLtMatmulAlgo_t>; // by product_key

bool worth_tuning(const lyre_matmul &op);

// Waits for the card. It may overwrite op.out, though never an addend.
cublasLtMatmulAlgo_t fastest_algorithm(Context &context, const ProductPlan &plan,
                                       const lyre_matmul &op, void *workspace);

// A heading that names the build, card and library, then a line for each choice.
std::string format_choices(const Context &context, const Choices &choices);
// Empty under any other heading. Damaged lines are skipped.
Choices parse_choices(const Context &context, const char *text);

} // namespace lyre
