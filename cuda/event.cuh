// A CUDA event that is created at its first use and destroyed with its owner.
#pragma once

#include "cuda/context.cuh"

namespace lyre {

template <unsigned Flags>
class Event {
  public:
    Event() = default;
    Event(const Event &) = delete;
    ~Event() {
        if (event)
            cudaEventDestroy(event); // a failure has nobody left to tell
    }

    // Marks the present end of the main stream.
    void record(Context &context) {
        if (event || LYRE_CHECK(context, cudaEventCreateWithFlags(&event, Flags)))
            LYRE_CHECK(context, cudaEventRecord(event, context.stream));
    }

    void wait(Context &context) const {
        if (event)
            LYRE_CHECK(context, cudaEventSynchronize(event));
    }

    // The stream must have passed both events.
    double seconds_since(Context &context, const Event &start) const {
        float milliseconds = 0;
        if (!context.failed())
            LYRE_CHECK(context, cudaEventElapsedTime(&milliseconds, start.event, event));
        return 1e-3 * milliseconds;
    }

  private:
    cudaEvent_t event = nullptr;
};

using Marker = Event<cudaEventDisableTiming>;
using Timestamp = Event<cudaEventDefault>;

} // namespace lyre
