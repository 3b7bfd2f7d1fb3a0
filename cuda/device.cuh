// An open GPU: the context that launchers see, and the parts that serve it.
#pragma once

#include "cuda/cudnn_attention.cuh"
#include "cuda/memory.cuh"
#include "cuda/products.cuh"
#include "cuda/profiler.cuh"
#include "cuda/recordings.cuh"
#include "cuda/transfers.cuh"

namespace lyre {

struct Device : Context {
    Device();
    ~Device();

    struct Parts {
        Memory memory;
        Products products;
        CudnnAttention cudnn;
        Recordings recordings;
        Transfers transfers;
        Profiler profiler;
    } parts;
};

const lyre_backend *backend_table();

} // namespace lyre
