// Mistakes in host code.
#include "tests/emulator/checks/harness.hpp"

namespace {

__global__ void add(int *total, int amount) {
    *total += amount;
}

__global__ void twice(int *total) {
    *total *= 2;
}

struct Counter : Stream {
    int *total = upload(std::vector{1});

    bool holds(int expected) const {
        return download(total, 1)[0] == expected;
    }
};

bool missing_join(bool mistaken) {
    Counter main;
    Stream side;
    side.launch(1, 1, 0, add, main.total, 2);
    if (!mistaken)
        main.follow(side);
    return main.holds(3);
}

// Either branch may run first, so one of a few rounds shows it.
bool missing_fork(bool mistaken) {
    Counter main;
    Stream side;
    int expected = 1;
    for (int round = 0; round < 16; round++) {
        main.launch(1, 1, 0, add, main.total, 1);
        if (!mistaken)
            side.follow(main);
        side.launch(1, 1, 0, twice, main.total);
        main.follow(side);
        expected = (expected + 1) * 2;
        if (!main.holds(expected))
            return false;
    }
    return true;
}

bool early_pinned_reuse(bool mistaken) {
    Counter main;
    int *pinned;
    must(cudaMallocHost(reinterpret_cast<void **>(&pinned), sizeof(int)));
    *pinned = 7;
    must(cudaMemcpyAsync(main.total, pinned, sizeof(int), cudaMemcpyHostToDevice, main.handle));
    if (!mistaken)
        must(cudaStreamSynchronize(main.handle));
    *pinned = 8;
    return main.holds(7);
}

bool host_access(bool mistaken) {
    Counter main;
    return mistaken ? *main.total == 1 : main.holds(1);
}

bool host_pointer(bool mistaken) {
    Counter main;
    int on_host = 1;
    main.launch(1, 1, 0, add, mistaken ? &on_host : main.total, 2);
    return main.holds(3);
}

bool missing_opt_in(bool mistaken) {
    constexpr int bytes = 48 * 1024 + 1;
    Counter main;
    if (!mistaken)
        must(cudaFuncSetAttribute(reinterpret_cast<void *>(twice),
                                  cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    main.launch(1, 1, bytes, twice, main.total);
    return main.holds(2);
}

enum GraphMistake { unjoined, allocation, changed_argument };

// Replays total = 2 (total + amount) twice, with the doubling on a forked stream.
template <GraphMistake Made>
bool replays(bool mistaken) {
    Counter main;
    Stream side;
    int amount = mistaken && Made == changed_argument ? 0 : 3;
    must(cudaStreamBeginCapture(main.handle, cudaStreamCaptureModeThreadLocal));
    main.launch(1, 1, 0, add, main.total, amount);
    side.follow(main);
    side.launch(1, 1, 0, twice, main.total);
    if (!(mistaken && Made == unjoined))
        main.follow(side);
    if (void *memory; mistaken && Made == allocation)
        must(cudaMalloc(&memory, 4));
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    must(cudaStreamEndCapture(main.handle, &graph));
    must(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    must(cudaGraphDestroy(graph));
    amount = 3;
    must(cudaGraphLaunch(executable, main.handle));
    must(cudaGraphLaunch(executable, main.handle));
    must(cudaGraphExecDestroy(executable));
    return main.holds(2 * (2 * (1 + amount) + amount));
}

} // namespace

const std::vector<Scenario> runtime_scenarios = {
    {"missing event at a join", missing_join, wrong_result},
    {"missing event at a fork", missing_fork, wrong_result},
    {"pinned memory reused too early", early_pinned_reuse, wrong_result},
    {"host access to device memory", host_access, "host access to device memory"},
    {"host pointer given to a kernel", host_pointer, "in no device allocation"},
    {"missing 48 KB opt-in", missing_opt_in, "invalid argument"},
    {"unjoined capture", replays<unjoined>, "unjoined"},
    {"allocation in a capture", replays<allocation>, "not permitted during a capture"},
    {"argument changed after capture", replays<changed_argument>, wrong_result},
};
