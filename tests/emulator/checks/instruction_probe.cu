// Runs one instruction on a warpgroup whose registers and shared memory come from standard input,
// and writes them back to standard output. tests/parity/test_emulator_layouts.py drives it.
#include <algorithm>

#include "tests/emulator/checks/harness.hpp"

using namespace lyre;

namespace {

enum class Instruction : uint64_t {
    mma,
    ldmatrix,
    ldmatrix_transposed,
    stmatrix,
    wgmma_registers,
    wgmma_shared,
    tile_load
};

constexpr int threads = 128, shared_bytes = 32 * 1024;

struct Machine {
    unsigned char shared[shared_bytes];
    uint32_t a[threads][4], b[threads][2];
    float c[threads][16][4];
    Instruction instruction;
    uint64_t a_descriptor, b_descriptor; // as if shared memory began at 0
    uint64_t along_n;
};

template <bool AlongN>
__device__ void run_wgmma(Machine &machine, uint32_t base) {
    auto &c = machine.c[threadIdx.x];
    uint64_t b = machine.b_descriptor + base / 16;
    uint32_t a[4]; // the emulator spends these
    std::copy_n(machine.a[threadIdx.x], 4, a);
    wgmma_fence();
    if (machine.instruction == Instruction::wgmma_registers)
        wgmma<AlongN>(c, a, b, true);
    else
        wgmma<AlongN>(c, machine.a_descriptor + base / 16, b, true);
    wgmma_commit();
    wgmma_wait<0>();
}

// The source is the first tile of the shared memory that was given.
__device__ void run_tile_load(const CUtensorMap &map, uint32_t base) {
    uint32_t barrier = base + shared_bytes;
    mbarrier_init(barrier, 1);
    mbarrier_arrive_expecting(barrier, 64 * 128);
    tile_load(base, &map, 0, 0, barrier);
    mbarrier_wait(barrier, 0);
}

__device__ void run_instruction(Machine &machine, const CUtensorMap &map, uint32_t base) {
    const unsigned me = threadIdx.x;
    switch (machine.instruction) {
    case Instruction::mma:
        return mma_16x8x16(machine.c[me][0], machine.a[me], machine.b[me][0], machine.b[me][1]);
    case Instruction::ldmatrix:
        return load_matrices(machine.a[me], base + 16 * me);
    case Instruction::ldmatrix_transposed:
        return load_matrices_transposed(machine.a[me], base + 16 * me);
    case Instruction::stmatrix:
        return store_matrices(base + 16 * me, machine.a[me]);
    case Instruction::wgmma_registers:
    case Instruction::wgmma_shared:
        return machine.along_n ? run_wgmma<true>(machine, base) : run_wgmma<false>(machine, base);
    case Instruction::tile_load:
        if (me == 0)
            run_tile_load(map, base);
    }
}

__global__ void probe(Machine *machine, const __grid_constant__ CUtensorMap map) {
    auto *shared = shared_memory<unsigned char>();
    if (threadIdx.x == 0)
        std::copy_n(machine->shared, shared_bytes, shared);
    fence_async_proxy();
    __syncthreads();
    run_instruction(*machine, map, shared_address(shared));
    __syncthreads();
    if (threadIdx.x == 0)
        std::copy_n(shared, shared_bytes, machine->shared);
}

} // namespace

int main() {
    std::vector<Machine> given(1);
    if (fread(given.data(), sizeof(Machine), 1, stdin) != 1)
        return 2;
    Stream stream;
    Machine *machine = stream.upload(given);
    stream.launch(1, threads, shared_bytes + 8, probe, machine, map_rows(machine, 64));
    return fwrite(stream.download(machine, 1).data(), sizeof(Machine), 1, stdout) != 1;
}
