#include "cuda/profiler.cuh"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "cuda/kernels/kernels.cuh"

namespace lyre {
namespace {

// Longer than the host takes to queue any one operation.
constexpr int head_start_microseconds = 50;

} // namespace

void Profiler::begin() {
    context.synchronize();
    calls.clear();
    context.profiling = true;
}

void Profiler::start_call(std::string name) {
    Call &call = calls.emplace_back();
    call.name = std::move(name);
    hold_stream(context, head_start_microseconds);
    call.start.record(context);
}

void Profiler::stop_call() {
    calls.back().stop.record(context);
}

int Profiler::end(lyre_profile_entry *entries, int capacity) {
    context.profiling = false;
    context.synchronize();
    int count = 0;
    for (const Call &call : calls) {
        lyre_profile_entry fresh{};
        snprintf(fresh.name, sizeof fresh.name, "%s", call.name.c_str());
        lyre_profile_entry *entry = std::find_if(entries, entries + count, [&](const auto &other) {
            return strcmp(other.name, fresh.name) == 0;
        });
        if (entry == entries + capacity)
            continue;
        if (entry == entries + count)
            entries[count++] = fresh;
        entry->calls++;
        entry->seconds += call.stop.seconds_since(context, call.start);
    }
    calls.clear();
    return context.failed() ? 0 : count;
}

} // namespace lyre
