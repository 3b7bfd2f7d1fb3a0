// Moves the word table's gradient to and from the rows that ranks exchange; see core/group.h.
#pragma once

#include "cuda/context.cuh"

extern "C" {
#include "core/group.h"
}

namespace lyre {

void pack_words(Context &context, const lyre_word_rows &op);
void unpack_words(Context &context, const lyre_word_rows &op);

} // namespace lyre
