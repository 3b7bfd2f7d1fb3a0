// What liblyre_cudnn.so offers: cuDNN's fused attention over packed bfloat16 songs. It is a library
// of its own so that the back end loads without cuDNN. The caller owns all device memory. It
// destroys CUDA graphs before the plans they run, those before the planner, and its stream last.
#pragma once

#include <cstdint>
#include <cuda_runtime.h>
#include <memory>
#include <string>

namespace lyre::cudnn {

// What a plan is compiled for. The lengths of the songs are not part of it.
struct Shape {
    int songs, max_length, heads, head_size;
    float dropout;
    bool training; // a backward follows
};

// Device memory that says where the songs are. A song may be empty.
struct Layout {
    int64_t *seed, *offset; // one of each, for dropout
    // [songs + 1] each song's first element, not its first row, in the tensor of that name
    int64_t *qkv_starts, *out_starts, *statistics_starts;
    int32_t *lengths; // [songs]
};

// As in lyre_attention. Filler rows are left alone.
struct Tensors {
    Layout layout;
    const void *qkv, *d_out;
    void *out, *d_qkv, *statistics, *workspace;
};

enum Pass { forward, backward, pass_count };

struct Plan {
    virtual ~Plan() = default;
    // Queues a pass. Returns cuDNN's reason for failing, or nothing.
    virtual std::string run(Pass pass, const Tensors &tensors) = 0;

    size_t workspace_bytes = 0;
    bool deterministic = true;
    bool padded_statistics = false; // floats [songs, heads, max_length] rather than [rows, heads]
};

struct Planner {
    virtual ~Planner() = default;
    // NULL where cuDNN has none. Its reasons for refusing any, or better ones, are added to `why`.
    virtual std::unique_ptr<Plan> plan(const Shape &shape, std::string &why) = 0;
};

struct Options {
    cudaStream_t stream;
    size_t workspace_limit;
    bool prefer_deterministic;
};

// Exported as "lyre_cudnn_open". The caller deletes the result; NULL comes with a reason in `why`.
using OpenFunction = Planner *(const Options &options, std::string &why);

} // namespace lyre::cudnn
