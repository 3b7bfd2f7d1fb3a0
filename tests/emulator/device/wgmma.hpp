// The warpgroup products that are in flight.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace emulator {

struct Thread;

// Its registers hold NaN, and the true sums wait here, until wgmma_wait covers `last_group`.
struct Accumulator {
    std::array<float *, 32> registers; // by lane
    int n, last_group;
    std::vector<float> sums; // [16, n]
};

struct WarpProducts {
    std::vector<Accumulator> accumulators;
    int committed_groups;
    bool fenced;
};

// Eight elements of a shared operand, which must stay as they are until the product has ended.
struct OperandPiece {
    int group;
    uint32_t offset;
    uint16_t elements[8];
};

struct Warpgroup {
    std::vector<OperandPiece> pieces;
    std::vector<Thread *> sleepers;
};

} // namespace emulator
