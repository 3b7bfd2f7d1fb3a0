// Runs a grid with one fiber a thread. A thread runs until it must wait, a warp until none of its
// lanes can run, and then another warp is drawn, so each gets as far ahead as barriers allow.
#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>

#include "tests/emulator/device/block.hpp"
#include "tests/emulator/device/card.hpp"
#include "tests/emulator/device/memory.hpp"
#include "tests/emulator/device/report.hpp"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace emulator {

const Kernel *running_kernel;
Cluster cluster;
Thread *self;

namespace {

constexpr int block_registers = 64 * 1024;

Fiber host;
std::deque<Fiber> fibers;
std::vector<Fiber *> idle_fibers;
std::vector<Warp *> runnable_warps; // all but the running one

uint3 unflatten(size_t number, dim3 shape) {
    return {unsigned(number % shape.x), unsigned(number / shape.x % shape.y),
            unsigned(number / shape.x / shape.y)};
}

[[noreturn]] void report_deadlock() {
    std::string report;
    for (const Block &block : cluster.blocks) {
        std::map<std::string, std::vector<int>> places;
        for (const Thread &thread : block.threads)
            places[thread.waiting_at ? thread.waiting_at : "the end"].push_back(thread.number);
        for (const auto &[place, threads] : places)
            report += "\n  block " + std::to_string(block.index.x) + ": " +
                      std::to_string(threads.size()) + " threads, from thread " +
                      std::to_string(threads[0]) + ", are at " + place;
    }
    fail("deadlock or divergent barrier%s", report.c_str());
}

// NULL once every thread has ended.
Warp *draw_warp() {
    while (runnable_warps.empty() && !(self && self->warp->runnable)) {
        if (cluster.live_threads == 0)
            return nullptr;
        if (!land_one_tile())
            report_deadlock();
    }
    if (self && self->warp->runnable)
        return self->warp;
    std::swap(runnable_warps[chance()() % runnable_warps.size()], runnable_warps.back());
    Warp *warp = runnable_warps.back();
    runnable_warps.pop_back();
    warp->first_lane = int(chance()() % warp_lanes);
    return warp;
}

void run_threads();

Fiber *take_fiber() {
    if (idle_fibers.empty())
        return &fibers.emplace_back(run_threads);
    Fiber *fiber = idle_fibers.back();
    idle_fibers.pop_back();
    return fiber;
}

void run_another(Fiber &running) {
    Warp *warp = self && self->warp->runnable ? self->warp : draw_warp();
    Fiber *next = &host;
    self = nullptr;
    if (warp) {
        uint32_t later = warp->runnable & all_lanes << warp->first_lane;
        self = &warp->lanes[__builtin_ctz(later ? later : warp->runnable)];
        threadIdx = self->index;
        blockIdx = self->block->index;
        if (!self->fiber)
            self->fiber = take_fiber();
        next = self->fiber;
    }
    if (next != &running)
        running.switch_to(*next);
}

void suspend(const char *instruction) {
    self->waiting_at = instruction;
    self->warp->runnable &= ~(1U << self->lane);
    run_another(*self->fiber);
}

void end_thread() {
    if (!self->stores.empty())
        fail("the thread ended before its tile stores had read shared memory");
    if (!self->warp->products.accumulators.empty())
        fail("the thread ended with a wgmma in flight");
    self->block->live_threads--;
    cluster.live_threads--;
    release_cluster_barrier();
}

// The body of every fiber. Threads that never wait all share one, with no switch between them.
void run_threads() {
    for (;;) {
        running_kernel->call();
        end_thread();
        idle_fibers.push_back(self->fiber);
        suspend(nullptr);
    }
}

void shape_block(Block &block, uint32_t rank, int thread_count) {
    int warp_count = (thread_count + warp_lanes - 1) / warp_lanes;
    block.rank = rank;
    block.threads.assign(thread_count, {});
    block.warps.assign(warp_count, {});
    for (int number = 0; number < thread_count; number++) {
        Thread &thread = block.threads[number];
        thread.block = &block;
        thread.warp = &block.warps[number / warp_lanes];
        thread.number = number;
        thread.lane = number % warp_lanes;
        thread.index = unflatten(number, blockDim);
        thread.warp->number = number / warp_lanes;
        thread.warp->lanes = &thread - thread.lane;
        thread.warp->existing |= 1U << thread.lane;
    }
}

void start_block(Block &block, uint3 index) {
    block.index = index;
    block.live_threads = int(block.threads.size());
    cluster.live_threads += block.live_threads;
    block.shared.reset(block.rank, running_kernel->shared_bytes);
    block.warpgroups.assign(block.warps.size() / 4, {});
    block.barriers = {};
    block.mbarriers.clear();
    block.spare_registers = 0;
    for (Thread &thread : block.threads) {
        thread.fiber = nullptr;
        thread.copies.clear();
    }
    for (Warp &warp : block.warps) {
        warp.runnable = warp.existing;
        warp.registers = block_registers / int(block.warps.size() * warp_lanes) / 8 * 8;
        warp.products = {};
        runnable_warps.push_back(&warp);
    }
}

void run_cluster(size_t first_block) {
    for (Block &block : cluster.blocks)
        start_block(block, unflatten(first_block + block.rank, gridDim));
    run_another(host);
    if (!cluster.loads.empty())
        fail("a block ended with a tile load in flight");
    for (const Block &block : cluster.blocks)
        block.shared.check_margins();
}

} // namespace

void sleep_on(Sleepers &sleepers, const char *instruction) {
    sleepers.push_back(self);
    suspend(instruction);
}

void wake(Sleepers &sleepers) {
    for (Thread *thread : sleepers) {
        if (!thread->warp->runnable && thread->warp != self->warp)
            runnable_warps.push_back(thread->warp);
        thread->warp->runnable |= 1U << thread->lane;
    }
    sleepers.clear();
}

void meet(const char *instruction, uint32_t mask, void *operands, WarpAction action) {
    Warp &warp = *self->warp;
    uint32_t lane_bit = 1U << self->lane;
    if (!(mask & lane_bit))
        fail("the mask of %s leaves out the calling lane", instruction);
    auto meeting = std::find_if(warp.meetings.begin(), warp.meetings.end(),
                                [mask](const Meeting &open) { return open.mask == mask; });
    if (meeting == warp.meetings.end())
        meeting = warp.meetings.insert(meeting, {mask, 0, instruction});
    if (meeting->instruction != instruction && strcmp(meeting->instruction, instruction) != 0)
        fail("divergent warp: this lane is at %s and another at %s", instruction,
             meeting->instruction);
    warp.operands[self->lane] = operands;
    meeting->arrived |= lane_bit;
    if (meeting->arrived != mask)
        return suspend(instruction);
    warp.meetings.erase(meeting);
    if (action)
        action(warp.operands, mask);
    warp.runnable |= mask;
}

Block &live_block(uint32_t rank, const char *instruction) {
    if (rank >= cluster.blocks.size())
        fail("%s names block %u of a cluster of %zu", instruction, rank, cluster.blocks.size());
    if (cluster.blocks[rank].live_threads == 0)
        fail("%s reaches block %u of the cluster, which has ended", instruction, rank);
    return cluster.blocks[rank];
}

void run_kernel(const Kernel &kernel) {
    running_kernel = &kernel;
    gridDim = kernel.grid;
    blockDim = kernel.block;
    cluster.blocks.resize(kernel.cluster_blocks);
    for (uint32_t rank = 0; rank < kernel.cluster_blocks; rank++)
        shape_block(cluster.blocks[rank], rank, int(blockDim.x * blockDim.y * blockDim.z));

    std::vector<size_t> order(size_t{gridDim.x} * gridDim.y * gridDim.z / kernel.cluster_blocks);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), chance());
    for (size_t number : order)
        run_cluster(number * kernel.cluster_blocks);
    check_margins();
    running_kernel = nullptr;
}

} // namespace emulator
