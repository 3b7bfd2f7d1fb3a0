#include "cuda/recordings.cuh"

#include <algorithm>

namespace lyre {
namespace {

// A run meets a few dozen row counts, each as a first, middle or last micro-batch. On several ranks
// a pass is recorded in stages, about one a layer.
constexpr size_t most_keys = 2048;

} // namespace

Recordings::~Recordings() {
    drop_graphs();
}

void Recordings::replay(uint64_t key, void (*body)(void *), void *argument) {
    if (context.failed())
        return;
    context.join(); // a graph starts on one stream, and with scratch rewound
    if (!context.variants.graphs || context.profiling) {
        run(body, argument);
        return;
    }
    auto found = by_key.find(key);
    if (found == by_key.end()) {
        run(body, argument);
        make_room();
        by_key[key] = {nullptr, uses++};
        return;
    }
    Recording &recording = found->second;
    recording.last_use = uses++;
    if (!recording.graph)
        recording.graph = record(body, argument);
    if (recording.graph)
        LYRE_CHECK(context, cudaGraphLaunch(recording.graph, context.stream));
}

void Recordings::run(void (*body)(void *), void *argument) {
    context.replaying = true;
    body(argument);
    context.join();
    context.replaying = false;
}

cudaGraphExec_t Recordings::record(void (*body)(void *), void *argument) {
    if (!LYRE_CHECK(context,
                    cudaStreamBeginCapture(context.stream, cudaStreamCaptureModeThreadLocal)))
        return nullptr;
    context.capturing = true;
    run(body, argument);
    context.capturing = false;
    cudaGraph_t graph = nullptr;
    if (!LYRE_CHECK(context, cudaStreamEndCapture(context.stream, &graph)))
        return nullptr;
    cudaGraphExec_t executable = nullptr;
    // Without the flag, the side stream's kernels would take the main stream's priority.
    if (!context.failed())
        LYRE_CHECK(context, cudaGraphInstantiateWithFlags(&executable, graph,
                                                          cudaGraphInstantiateFlagUseNodePriority));
    LYRE_CHECK(context, cudaGraphDestroy(graph));
    return executable;
}

// CUDA lets a graph that is still running finish before it goes.
void Recordings::drop(Recording &recording) {
    if (recording.graph)
        LYRE_CHECK(context, cudaGraphExecDestroy(recording.graph));
    recording.graph = nullptr;
}

void Recordings::make_room() {
    if (by_key.size() < most_keys)
        return;
    auto oldest = std::min_element(by_key.begin(), by_key.end(), [](const auto &a, const auto &b) {
        return a.second.last_use < b.second.last_use;
    });
    drop(oldest->second);
    by_key.erase(oldest);
}

void Recordings::drop_graphs() {
    for (auto &entry : by_key)
        drop(entry.second);
}

void Recordings::forget() {
    drop_graphs();
    by_key.clear();
}

} // namespace lyre
