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

// An A operand in registers. They are marked as spent at issue, and until wgmma_wait covers
// `last_group` further products find the true values here.
struct HeldFragment {
    const uint32_t *registers; // of lane 0
    int last_group;
    float values[16][16];
};

struct WarpProducts {
    std::vector<Accumulator> accumulators;
    std::vector<HeldFragment> fragments;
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
