// mbarriers. Their state is kept aside; their 8 bytes hold a mark that shows a stray write.
#include <cstring>

#include "tests/emulator/device/block.hpp"
#include "tests/emulator/device/card.hpp"
#include "tests/emulator/device/report.hpp"

namespace emulator {
namespace {

constexpr char mark[8] = {'m', 'b', 'a', 'r', 'r', 'i', 'e', 'r'};
constexpr int max_count = (1 << 20) - 1;

uint32_t offset_of(uint32_t barrier) {
    return self->block->shared.offset_of(barrier, sizeof mark, sizeof mark, "an mbarrier");
}

void end_phase_if_complete(Mbarrier &barrier) {
    if (barrier.missing_arrivals != 0 || barrier.missing_bytes != 0)
        return;
    barrier.phase ^= 1;
    barrier.missing_arrivals = barrier.arrivals;
    wake(barrier.sleepers);
}

} // namespace

Mbarrier &find_mbarrier(Block &block, uint32_t offset) {
    auto found = block.mbarriers.find(offset);
    if (found == block.mbarriers.end() ||
        memcmp(block.shared.data() + offset, mark, sizeof mark) != 0)
        fail("the mbarrier at byte %u of block %u is uninitialised or overwritten", offset,
             block.rank);
    return found->second;
}

void mbarrier_init(uint32_t barrier, int arrivals) {
    require_capability(8, "mbarrier");
    if (arrivals < 1 || arrivals > max_count)
        fail("an mbarrier cannot count %d arrivals", arrivals);
    uint32_t offset = offset_of(barrier);
    self->block->shared.async_write(offset, mark, sizeof mark);
    self->block->mbarriers[offset] = {arrivals, arrivals, 0, 0, {}};
}

void mbarrier_arrive(uint32_t barrier, uint32_t rank, uint32_t expected_bytes) {
    Mbarrier &state = find_mbarrier(live_block(rank, "an mbarrier arrival"), offset_of(barrier));
    if (state.missing_arrivals == 0)
        fail("an mbarrier got more than its %d arrivals in one phase", state.arrivals);
    if (expected_bytes > max_count)
        fail("an mbarrier cannot count %u bytes", expected_bytes);
    state.missing_bytes += int(expected_bytes);
    state.missing_arrivals--;
    end_phase_if_complete(state);
}

void complete_bytes(Block &block, uint32_t offset, int bytes) {
    Mbarrier &state = find_mbarrier(block, offset);
    state.missing_bytes -= bytes;
    end_phase_if_complete(state);
}

void mbarrier_wait(uint32_t barrier, uint32_t parity) {
    if (parity > 1)
        fail("mbarrier_wait was given parity %u", parity);
    Mbarrier &state = find_mbarrier(*self->block, offset_of(barrier));
    while (state.phase == parity)
        sleep_on(state.sleepers, "mbarrier_wait");
}

} // namespace emulator
